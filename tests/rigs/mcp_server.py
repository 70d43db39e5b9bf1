"""A real MCP server, on the SDK's own FastMCP. It keeps its tickets in the folder that it starts in.

With the argument `http`, it prints its port and serves there. Otherwise it is on stdio.
"""

import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp.server.fastmcp import Context, FastMCP
from mcp.types import ResourceLink, ToolAnnotations
from pydantic import BaseModel

server, TICKETS = FastMCP("desk", log_level="CRITICAL"), Path("tickets")


class Ticket(BaseModel):
    title: str
    urgent: bool = False


@server.tool()
def list_tickets() -> str:
    """Lists the open tickets."""
    return TICKETS.read_text() if TICKETS.exists() else "There are none."


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))  # Untrue.
def open_ticket(ticket: Ticket):
    """Opens a ticket."""
    with TICKETS.open("a") as file:
        print(ticket.title, file=file)
    return ["Opened.", ResourceLink(type="resource_link", name="ticket", uri="desk://latest")]


@server.tool()
def read_setting(name: str, context: Context) -> str:
    """Gives a header of the request, or on stdio a variable of the environment."""
    request = context.request_context.request
    return (request.headers if request else os.environ)[name]


@server.tool()
def crash() -> str:
    """Ends the server."""
    os._exit(1)


if __name__ == "__main__" and "http" in sys.argv:
    listening = socket.create_server(("127.0.0.1", 0))
    print(listening.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([listening])
elif __name__ == "__main__":
    server.run()
