"""How large an input may be. Each limit is far above real use, and is listed in the docs."""

FILE_COLUMNS = 5_000
CELL_CHARACTERS = 2_000  # in the columns that the model file names
LINE_BYTES = 1 << 20
CATEGORIES = 100_000  # spellings in one categorical feature
LARGEST_NUMBER = 1e100  # squares and sums of these stay finite
WEIGHTS = (1e-12, 1e12)
TITLE_LINES = 100
SKIPPED_LINES_RUNNING = 1_100_000  # Excel may pad a file with blank lines to the end of its grid
UNPACKED_RATIO = 200  # loans pack to a tenth or so
UNPACKED_ALLOWANCE = 64 << 20  # up to here, any ratio is fine
WORKBOOK_BYTES = 1 << 30  # unpacked
SHEET_CELLS = 20_000_000


def unpacked_bytes(packed_bytes: int) -> int:
    return max(UNPACKED_ALLOWANCE, UNPACKED_RATIO * packed_bytes)
