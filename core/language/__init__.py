"""Every sentence that an analyst reads, in her language.

A sentence is one t-string, such as `t"{name} had {total:crash}"`. Its text is the key in a catalogue, so a
translation may move the values about. `formats.written` lists what may follow the colon.
"""

from core.language.catalogue import current, languages, phrase, speaking, translate
from core.language.formats import counted, figure, listing, lower_first, number, rounded, significant
from core.language.messages import Message, Text, english, quoted, say
