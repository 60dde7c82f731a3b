# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""weaken_versions.py LIBRARY COPY: copies a 64-bit, little-endian ELF library, with the versions
that it asks of other libraries marked as weak. Each of its symbols must still be found."""

import struct
import sys
from pathlib import Path

SECTION_OF_NEEDED_VERSIONS = 0x6FFFFFFE
WEAK = 2

image = bytearray(Path(sys.argv[1]).read_bytes())
if not image.startswith(b"\x7fELF\x02\x01"):
    sys.exit(f"{sys.argv[1]} is no 64-bit, little-endian ELF file")

table, entry_size, sections = struct.unpack_from("<Q10xHH", image, 0x28)
for header in range(table, table + sections * entry_size, entry_size):
    kind, library, libraries = struct.unpack_from("<4xI16xQ12xI", image, header)
    for _ in range(libraries if kind == SECTION_OF_NEEDED_VERSIONS else 0):
        versions, to_first, to_next_library = struct.unpack_from("<2xH4xII", image, library)
        version = library + to_first
        for _ in range(versions):
            image[version + 4] |= WEAK
            version += struct.unpack_from("<12xI", image, version)[0]
        library += to_next_library

Path(sys.argv[2]).write_bytes(image)
