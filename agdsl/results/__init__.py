"""Where version 0.1 documented `evaluate`."""
