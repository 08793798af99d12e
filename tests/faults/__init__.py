import os

# Starting PostgreSQL forks only to exec, and gRPC's fork handlers can crash in between.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
