"""Writes colormaps.bin from matplotlib's maps: `python colormaps.py`.

Each record is a name, padded with spaces to 16 bytes, and 256 colours of three sRGB bytes.
"""

from pathlib import Path

from matplotlib import colormaps  # type: ignore[import-not-found, unused-ignore]

NAMES = """
viridis plasma inferno magma cividis turbo gray Greys Blues Greens Reds Oranges Purples YlOrRd YlGnBu hot bone
cubehelix coolwarm RdBu RdYlBu RdYlGn PiYG PuOr BrBG Spectral bwr seismic twilight hsv jet terrain
"""


def colors(name: str) -> bytes:
    if name == "gray":
        # matplotlib truncates, which leaves some of its greys one too dark.
        return bytes(level for level in range(256) for _ in range(3))
    # Twilight has 510 colours, of which the first 256 are only half the cycle.
    full = colormaps[name]
    table = full if full.N == 256 else full.resampled(256)
    return bytes(table(list(range(256)), bytes=True)[:, :3].tobytes())


if __name__ == "__main__":
    records = (name.encode().ljust(16) + colors(name) for name in NAMES.split())
    Path(__file__).with_suffix(".bin").write_bytes(b"".join(records))
