"""Her organisation's name and logo, for every report of a workspace."""

import base64
import io
import warnings
from typing import Annotated

from pydantic import Field
lazy from PIL import Image, ImageOps

from core.errors import InputError, reading
from core.files import Upload
from core.spec import Spec

_MOST_PIXELS, _KEPT = 40_000_000, (900, 300)


class Publisher(Spec):
    name: Annotated[str, Field(max_length=200)] = ""
    logo: str = ""
    """A PNG in base 64."""

    @property
    def picture(self) -> io.BytesIO:
        return io.BytesIO(base64.b64decode(self.logo))

    def with_logo(self, upload: Upload) -> Publisher:
        """It is drawn afresh, so nothing of the file but its pixels reaches a report."""
        with reading(upload.name, t"a PNG or JPEG picture"), warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(upload.data), formats=["PNG", "JPEG"])
            if image.width * image.height > _MOST_PIXELS:
                raise InputError(t"“{upload.name}” is too large for a logo. Save it with fewer pixels.")
            (small := ImageOps.exif_transpose(image).convert("RGBA")).thumbnail(_KEPT)
            Image.frombytes("RGBA", small.size, small.tobytes()).save(packed := io.BytesIO(), "PNG")
        return self.but(logo=base64.b64encode(packed.getvalue()).decode())
