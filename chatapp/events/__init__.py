"""The log of each conversation: how it is written, read and followed live."""
