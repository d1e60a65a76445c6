"""An RTSP camera with a microphone, as far as FFmpeg needs one: a password, and RTP inside the TCP connection."""

import base64
import re
import socketserver
import struct
import threading
from contextlib import contextmanager

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE

PACKET = 320
PASSWORD = "s3cret"
DESCRIPTION = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=Cage\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n"
    "m=video 0 RTP/AVP 26\r\na=control:picture\r\n"
    f"m=audio 0 RTP/AVP 97\r\na=rtpmap:97 L16/{SAMPLE_RATE}/1\r\na=control:sound\r\n"
)


class Viewer(socketserver.StreamRequestHandler):
    def handle(self):
        while request := "".join(iter(lambda: self.rfile.readline().decode().strip(" ") or "\r\n", "\r\n")):
            if base64.b64encode(f"admin:{PASSWORD}".encode()).decode() not in request:
                self.answer(request, "401 Unauthorized", 'WWW-Authenticate: Basic realm="cage"\r\n')
            elif not self.server.sounds:
                return self.answer(request, "503 Service Unavailable")
            elif request.startswith("DESCRIBE"):
                self.answer(request, headers="Content-Type: application/sdp\r\n", body=DESCRIPTION)
            else:
                self.answer(request, headers="Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n")
                if request.startswith("PLAY"):
                    return self.stream(self.server.sounds.pop(0))

    def answer(self, request, status="200 OK", headers="", body=""):
        number = re.search(r"CSeq: \d+", request)[0]
        self.wfile.write(
            f"RTSP/1.0 {status}\r\n{number}\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )

    def stream(self, samples):
        for number, packet in enumerate(np.reshape(samples * 32767, (-1, PACKET)).astype(">i2")):
            rtp = struct.pack(">BBHII", 0x80, 97, number, number * PACKET, 1) + packet.tobytes()
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)


@contextmanager
def camera(*sounds):
    """Gives its host and port. Each connection gets the next of the sounds, and is then dropped."""
    with socketserver.TCPServer(("127.0.0.1", 0), Viewer) as server:
        server.sounds = list(sounds)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield "{}:{}".format(*server.server_address)
        finally:
            server.shutdown()
