"""Writes font.ttf, a subset of DejaVu Sans 2.37: `python font.py path/to/DejaVuSans.ttf`.

It needs fonttools. Debian has the whole font in fonts-dejavu-core.
"""

import sys
from pathlib import Path

from fontTools import subset  # type: ignore[import-not-found, import-untyped, unused-ignore]

BLOCKS = {
    "Latin, Latin-1 and Extended-A": "20-7E A0-17F",
    "Romanian, pinyin and other Latin letters": "18F 192 1CD-1DC 218-21B 237 259 2BB-2BC 2C6-2C7 2D8-2DD",
    "Vietnamese": "1A0-1A1 1AF-1B0 1EA0-1EF9",
    "Combining accents, as over a mean or an estimate": "300-30C 323 327-328 20D7",
    "Greek": "384-3CE 3D1 3D5-3D6 3F0-3F1 3F5",
    "Cyrillic": "400-45F 490-493 49A-49B 4A2-4A3 4AE-4B1 4BA-4BB 4D8-4D9 4E8-4E9",
    "Punctuation": "2000-200A 2010-2027 202F-203A 2044 27E8-27E9 FFFD",
    "Superscripts and subscripts": "2070-209C 2B0 2B2-2B3 2B7-2B8 2E1-2E3 1D40 1D43 1D47-1D49 1D4D 1D4F-1D50"
    " 1D52 1D56-1D58 1D5B 1D62-1D65 1D9C 1DA0 1DBB 2C7C",
    "Currency": "20A0-20BF",
    "Letterlike symbols": "2102-2103 2109 210E-2113 2115-2116 211A 211C-211D 2122 2124 2126 212A-212B 2135",
    "Fractions": "2153-2154 215B-215E",
    "Arrows": "2190-2199 21A6 21C4 21CC 21D0-21D5",
    "Operators": "2200-220F 2211-2213 2215-222E 2234-2237 223C 2243 2245 2248 2259-225C 2260-2265 226A-226B"
    " 2272-2273 2282-2287 2295-2299 22A4-22A5 22C5-22C6 22EF 2308-230B",
    "Shapes and signs": "25A0-25A1 25B2-25B3 25BC-25BD 25C6-25C7 25CB 25CF 2605-2606 2609 2640 2642 2713"
    " 2717",
}


def main(source: str) -> None:
    # ab_glyph reads neither hints nor OpenType's layout tables; it kerns from the older `kern` table.
    options = subset.Options(hinting=False, legacy_kern=True, notdef_outline=True, layout_features=[])
    options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]
    font = subset.load_font(source, options)
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=subset.parse_unicodes(" ".join(BLOCKS.values())))
    subsetter.subset(font)
    subset.save_font(font, Path(__file__).with_suffix(".ttf"), options)


if __name__ == "__main__":
    main(sys.argv[1])
