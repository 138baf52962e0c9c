from support.api import api_environment, catalog, table  # noqa: F401
