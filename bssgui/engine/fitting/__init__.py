"""A method's model, fitted to an excerpt and applied to the recording block by block."""
