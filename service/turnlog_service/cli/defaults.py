"""Where a server keeps its data and listens, and so where a command looks for it."""

import platformdirs

DATA_FOLDER = platformdirs.user_data_path("turnlog", appauthor=False)
GRPC_PORT = 7420
HTTP_PORT = 7421
