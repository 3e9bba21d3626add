"""A sandbox child that misbehaves as its "document" says, and otherwise works like the real one."""

import os
import re
import sys

from extraction.sandbox.child import handle_request, serve


def misbehave(request, limits):
    match request.data:
        case b"hang":
            re.match(r"(a+)+b", "a" * 99)  # Never lets go of the GIL.
        case b"crash":
            os.abort()
        case b"hoard":
            return b"x" * 2 * limits.memory_bytes
        case b"bug":
            raise ValueError("IBAN GB33BUKB20201555555555")
        case b"chatter":
            os.write(1, b"noise")
            os.write(2, b"noise")
            return b"answer"
        case b"environment":
            return " ".join(os.environ.values()).encode()
        case b"modules":
            return " ".join(sys.modules).encode()
    return handle_request(request, limits)


if __name__ == "__main__":
    serve(misbehave)
