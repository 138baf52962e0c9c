from pathlib import Path

#: The folder of the Java sources.
SOURCES = Path(__file__).parent
