"""An instructor and an assistant, and the guards that keep them at work."""
