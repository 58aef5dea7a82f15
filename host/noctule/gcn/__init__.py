"""The weightless network on the host: its description, file, recall and training."""
