"""Reduces a photograph to 64 colours by k-means, on ndgpu and then on NumPy."""

import argparse
import importlib.resources
import sys
import time
from pathlib import Path
from typing import Any

import ndgpu as nd
import numpy as np
from PIL import Image, ImageOps

COLOURS = 64
ROUNDS = 10
# NumPy stores every distance between a pixel and a colour, so it is given this many at a time.
NUMPY_BATCH = 1 << 18
CHECK_BATCH = 1 << 12


def nearest(xp: Any, pixels: Any, palette: Any) -> Any:
    """For each pixel, the number of the palette's closest colour."""
    return xp.argmin(xp.sum((pixels[:, None, :] - palette[None, :, :]) ** 2, axis=2), axis=1)


def kmeans(xp: Any, batches: list[Any], palette: Any) -> tuple[Any, list[Any]]:
    """The palette after ROUNDS of Lloyd's algorithm, and each batch's labels."""
    for done in range(ROUNDS):
        counts, totals = 0, 0
        for pixels in batches:
            member = nearest(xp, pixels, palette)[:, None] == xp.arange(COLOURS)
            counts += xp.sum(member, axis=0, dtype=xp.float32)[:, None]
            totals += xp.sum(member[:, :, None] * pixels[:, None, :], axis=0)
        moved = xp.where(counts > 0, totals / xp.maximum(counts, 1), palette)
        shift, palette = float(xp.max(xp.abs(moved - palette))), moved
        print(
            f"\r{xp.__name__}: round {done + 1} of {ROUNDS}, colours moved by {shift:5.1f}",
            end="",
            flush=True,
        )
    print()
    return palette, [nearest(xp, pixels, palette) for pixels in batches]


def quantize(xp: Any, pixels: Any, batch: int) -> tuple[Any, Any, float]:
    """The palette, each pixel's new colour, and the seconds taken, transfers included."""
    palette = pixels[np.random.default_rng(0).integers(0, len(pixels), COLOURS)]
    start = time.perf_counter()
    batches = [xp.asarray(pixels[first : first + batch]) for first in range(0, len(pixels), batch)]
    palette, labels = kmeans(xp, batches, xp.asarray(palette))
    palette, labels = np.asarray(palette), [np.asarray(it) for it in labels]
    seconds = time.perf_counter() - start
    return palette, palette[np.concatenate(labels)], seconds


def count_wrong_pixels(pixels: Any, colours: Any, palette: Any) -> int:
    """How many pixels got neither the nearest colour nor one that ties with it within rounding."""
    wrong_count = 0
    for first in range(0, len(pixels), CHECK_BATCH):
        batch = pixels[first : first + CHECK_BATCH].astype(np.float64)
        least = np.min(np.sum((batch[:, None, :] - palette) ** 2, axis=2), axis=1)
        actual = np.sum((batch - colours[first : first + CHECK_BATCH]) ** 2, axis=1)
        wrong_count += int(np.sum(~(actual <= least * (1 + 8 * np.finfo(np.float32).eps))))
    return wrong_count


def read_picture(path: Path) -> Any:
    """Upright, as 8-bit RGB."""
    try:
        with Image.open(path) as file:
            picture = ImageOps.exif_transpose(file)
    except (OSError, Image.DecompressionBombError) as error:
        sys.exit(f"cannot read the picture {path}: {error}")
    if picture.mode.startswith("I;16"):
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return np.asarray(picture.convert("RGB"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "image", nargs="?", type=Path, help="by default, one that scikit-learn ships"
    )
    parser.add_argument("--folder", type=Path, default=Path("out"), help="where the result goes")
    options = parser.parse_args()
    path = options.image or Path(
        str(importlib.resources.files("sklearn.datasets.images") / "china.jpg")
    )
    picture = read_picture(path)
    pixels = picture.reshape(-1, 3).astype(np.float32)
    device = nd.default_device()
    print(f"{path.name}: {len(pixels):,} pixels, on {device} ({device.description})")

    *_, first_seconds = quantize(nd, pixels, len(pixels))
    before = nd.stats()["launches"]
    palette, colours, seconds = quantize(nd, pixels, len(pixels))
    launches = nd.stats()["launches"] - before
    options.folder.mkdir(parents=True, exist_ok=True)
    output = options.folder / f"{path.stem}-{COLOURS}-colours.png"
    Image.fromarray(colours.round().astype(np.uint8).reshape(picture.shape)).save(output)
    print(f"Wrote {output}")

    _, reference, numpy_seconds = quantize(np, pixels, NUMPY_BATCH)
    ours, theirs = (np.mean((it - pixels) ** 2, dtype=np.float64) for it in (colours, reference))
    print(
        f"ndgpu {seconds:8.4f} s  distortion {ours:.4f}  {launches} kernels launched; "
        f"the first run took {first_seconds:.3f} s"
    )
    print(
        f"NumPy {numpy_seconds:8.4f} s  distortion {theirs:.4f}  "
        f"{numpy_seconds / seconds:,.0f} times as long"
    )
    if wrong_count := count_wrong_pixels(pixels, colours, palette):
        sys.exit(f"{wrong_count:,} pixels did not get the palette's nearest colour.")
    if not abs(ours - theirs) <= 1e-3 * theirs:
        sys.exit("The distortions differ by more than 0.1%.")
    print("The distortions agree within 0.1%.")


if __name__ == "__main__":
    main()
