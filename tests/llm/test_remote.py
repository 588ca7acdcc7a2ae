import socket
import time
from contextlib import suppress
from threading import Thread

from apps.llm.connection import HELLO
from apps.llm.providers import Support
from apps.llm.remote import Server, call, open_client


def test_a_reply_that_only_trickles_times_out():
    def trickle():
        with listener.accept()[0] as connection, suppress(ConnectionError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n")
            for _ in range(100):
                connection.sendall(b" ")
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        Thread(target=trickle, daemon=True).start()
        server = Server("vllm", f"http://127.0.0.1:{listener.getsockname()[1]}/v1", "m", timeout=0.3)
        with open_client(server) as client:
            assert call(client, server, Support(), HELLO).message == "The server did not answer within 0.3 s."
