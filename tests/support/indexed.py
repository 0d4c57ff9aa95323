"""Documents put straight into the index, and an `/embeddings` endpoint that knows a few meanings."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.db.models import F

from chatapp.knowledge import fulltext
from chatapp.models import Chunk, Collection, Document
from chatapp.models.transactions import writing

MEANINGS = [("holiday", "vacation"), ("salary", "wage"), ("laptop", "computer")]


def publish(collection, path, *texts, heading=""):
    """A document with a chunk for each text, as it is before its vectors."""
    with writing():
        document = collection.documents.create(path=path, size=1, state=Document.State.EMBEDDING)
        common = {"document": document, "collection": collection, "title": path, "heading": heading}
        chunks = [
            Chunk(position=n, first_line=n + 1, last_line=n + 1, text=text, **common)
            for n, text in enumerate(texts)
        ]
        fulltext.add(Chunk.objects.bulk_create(chunks))
        Collection.objects.filter(pk=collection.pk).update(version=F("version") + 1)
    return document


def withdraw(document):
    Chunk.objects.filter(document=document).update(collection=None)
    Collection.objects.filter(pk=document.collection_id).update(version=F("version") + 1)


def meaning(text):
    """A dimension for each pair of synonyms, then one for statements and one for questions that have none."""
    known = [float(any(word in text.lower() for word in words)) for words in MEANINGS]
    return [*known, *([0, 0] if any(known) else [0, 2] if "?" in text else [2, 0])]


class ScriptedEmbeddings:
    """`respond(body)` may give a status and a reply in place of the vectors of `embed(text)`."""

    def __init__(self):
        self.requests, self.headers = [], []
        self.embed, self.respond = meaning, lambda body: None
        scripted = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                scripted.requests.append(body)
                scripted.headers.append(self.headers)
                status, reply = scripted._answer(body) if self.path == "/v1/embeddings" else (404, {})
                self.send_response(status)
                self.end_headers()
                self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # Clients hang up on purpose.
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    @property
    def texts(self):
        return [text for body in self.requests for text in body["input"]]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, body):
        # Backwards, as the index alone says which vector is whose.
        data = [{"index": n, "embedding": self.embed(text)} for n, text in enumerate(body["input"])]
        return self.respond(body) or (200, {"data": data[::-1]})
