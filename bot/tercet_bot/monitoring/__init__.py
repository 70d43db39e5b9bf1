"""What an operator watches: the endpoint for health and metrics, and traces."""
