"""A network mount whose server has stopped answering.

Usage, in a mount namespace of its own: nas.py FOLDER
"""

import ctypes
import os
import signal
import struct
import sys

device = os.open("/dev/fuse", os.O_RDWR)
options = f"fd={device},rootmode=40000,user_id={os.getuid()},group_id={os.getgid()}"
assert ctypes.CDLL(None).mount(b"nas", sys.argv[1].encode(), b"fuse", 0, options.encode()) == 0
# The kernel's greeting is the one request that gets an answer: protocol 7.31, with no features.
[request] = struct.unpack_from("Q", os.read(device, 1 << 20), 8)
os.write(device, struct.pack("IiQII56x", 80, 0, request, 7, 31))
print("mounted", flush=True)
signal.pause()
