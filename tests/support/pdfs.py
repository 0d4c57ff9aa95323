"""Small PDFs, made without a library."""


def pdf(*pages, locked=False, bookmarks=()):
    """Each page is a text in Windows-1252, without brackets. A bookmark is a title and a page number."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for n, text in enumerate(pages):
        stream = "BT/F 12 Tf 14 TL 50 750 Td" + "".join(f"({line})' " for line in text.splitlines()) + " ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {5 + 2 * n} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    if bookmarks:
        root = len(objects) + 1
        objects[0] = f"<</Type/Catalog/Pages 2 0 R/Outlines {root} 0 R>>"
        objects.append(f"<</First {root + 1} 0 R>>")
        for n, (title, page) in enumerate(bookmarks, 1):
            following = f"/Next {root + n + 1} 0 R" * (n < len(bookmarks))
            objects.append(f"<</Title({title})/Dest[{2 + 2 * page} 0 R/Fit]{following}>>")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]" * locked
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{lock}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + trailer).encode("cp1252")
