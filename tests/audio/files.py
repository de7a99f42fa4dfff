"""Audio files made as phones, cameras and encoders make them."""

import av
import numpy as np
import soundfile

W64_GUID = bytes.fromhex("f3acd3118cd100c04f8edb8a")


def chunk(container, name, body):
    if container == "W64":
        return name + W64_GUID + (24 + len(body)).to_bytes(8, "little") + body + bytes(-len(body) % 8)
    if container == "CAF":
        return name + len(body).to_bytes(8, "big") + body
    return name + len(body).to_bytes(4, "big" if container == "AIFF" else "little") + body + bytes(len(body) % 2)


def stamped(path, samples, rate, time_reference, container="WAV", subtype="PCM_24"):
    """Write (channel, sample) as a field recorder does. `time_reference` counts samples from midnight."""
    soundfile.write(path, np.transpose(samples), rate, subtype, format=container)
    bext = chunk(container, b"bext", bytes(338) + time_reference.to_bytes(8, "little") + bytes(256))
    data = bytearray(path.read_bytes().replace(b"fmt ", bext + b"fmt ", 1))
    size = {"WAV": slice(4, 8), "RF64": slice(20, 28), "W64": slice(16, 24)}[container]
    data[size] = (int.from_bytes(data[size], "little") + len(bext)).to_bytes(size.stop - size.start, "little")
    path.write_bytes(data)
    return path


def encode(path, samples, rate, codec, *, bit_rate=None, video=False, options=None, tracks=1, skip=(), title=None):
    """Write (channel, sample) through FFmpeg, shared among `tracks` streams, without the packets numbered in `skip`."""
    with av.open(str(path), "w", options=options) as container:
        if title:
            container.metadata["title"] = title
        if video:
            picture = container.add_stream("mpeg4", 10, width=32, height=32)
        parts = np.split(np.asarray(samples, np.float32), tracks)
        layout = {1: "mono", 2: "stereo", 4: "quad", 6: "5.1", 8: "7.1"}[len(parts[0])]
        streams = [container.add_stream(codec, rate, layout=layout, options={"strict": "-2"}) for _ in parts]
        for stream in streams:
            stream.codec_context.bit_rate = bit_rate or 64_000 * len(parts[0])
        if video:
            container.mux(picture.encode(av.VideoFrame(32, 32, "yuv420p")) + picture.encode())
        for stream, part in zip(streams, parts, strict=True):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(part.T).reshape(1, -1), "flt", layout)
            frame.rate, frame.pts = rate, 0
            container.mux([p for number, p in enumerate(stream.encode(frame) + stream.encode()) if number not in skip])
    return path
