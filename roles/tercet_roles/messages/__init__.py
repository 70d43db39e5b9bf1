"""Reads a person's message: its language, its checks and its code. No model has a say."""
