"""The GCN paper's experiment."""
