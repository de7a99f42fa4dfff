"""Audio files made as phones, cameras and encoders make them."""

from fractions import Fraction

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


def stream_to(path, samples, rate, codec, *, change=list, start_s=0.0, picture_s=None, options=None, packet=None):
    """Write stereo sound whose packets go through `change`, beside a picture that starts at `picture_s`, if any."""
    with av.open(str(path), "w") as container:
        packets = []
        if picture_s is not None:
            picture = container.add_stream("mpeg4", 25, width=32, height=32, options={"bf": "2"})
            for number in range(round(25 * picture_s), round(25 * picture_s) + 25):
                frame = av.VideoFrame.from_ndarray(np.zeros((48, 32), np.uint8), "yuv420p")
                frame.pts, frame.time_base = number, Fraction(1, 25)
                packets += picture.encode(frame)
            packets += picture.encode()
        stream, sound = (
            container.add_stream(codec, rate, layout="stereo", options={"strict": "-2", **(options or {})}),
            [],
        )
        step = packet or samples.shape[1]
        for start in range(0, samples.shape[1], step):
            frame = av.AudioFrame.from_ndarray(
                np.array(samples[:, start : start + step], "f4", order="C"), "fltp", "stereo"
            )
            frame.rate, frame.pts = rate, round(start_s * rate) + start
            sound += stream.encode(frame)
        packets += change(sound + stream.encode())
        container.mux(sorted(packets, key=lambda each: each.dts * each.time_base))
    return path
