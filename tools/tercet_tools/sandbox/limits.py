"""What one run may use."""

from pydantic import PositiveFloat, PositiveInt

from tercet_tools.units import MIB
from tercet_tools.values import Value


class Limits(Value):
    timeout_s: PositiveFloat = 10.0
    memory_mib: PositiveInt = 512
    max_processes: PositiveInt = 64
    disk_mib: PositiveInt = 64
    max_output_bytes: PositiveInt = MIB

    def problems(self) -> dict[str, str]:
        """What to say about a run that reached each limit."""
        return {
            "time": f"ran for over {self.timeout_s:g} s",
            "memory": f"used over {self.memory_mib} MiB of memory",
            "processes": f"started over {self.max_processes} processes or threads",
            "disk": f"wrote over {self.disk_mib} MiB to disk",
            "output": f"printed more than fits in {self.max_output_bytes:,} bytes of output",
        }
