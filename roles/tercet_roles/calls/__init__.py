"""What a job keeps of its calls of tools, and what follows from them."""
