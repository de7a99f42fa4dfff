"""A sound card that runs in real time and keeps what it is given, standing in for the sounddevice module."""

import threading
import time

import numpy as np


class SoundCard:
    class PortAudioError(Exception):
        pass

    class CallbackStop(Exception):
        pass

    def __init__(self):
        self.plugged = ["Speakers"]
        self.rates = None  # the rates that it takes; None for any
        self.n_inputs = 4
        self.sound = lambda start, stop: np.zeros((self.n_inputs, stop - start))  # what its microphones hear
        self.loses = lambda start: False  # whether the block that starts there never reaches the program
        self.streams = []
        self._blocks = []
        self._initialize()

    def heard(self):
        """(2, sample): all that has been played since `forget`."""
        return np.concatenate([np.zeros((0, 2), np.float32), *self._blocks]).T

    def forget(self):
        self._blocks = []

    def unplug(self):
        self.plugged = []

    def _terminate(self):
        assert all(stream.closed for stream in self.streams), "PortAudio would end the open streams"

    def _initialize(self):
        self._known = list(self.plugged)

    def query_devices(self, kind=None):
        shape = {"hostapi": 0, "max_output_channels": 2, "max_input_channels": self.n_inputs}
        rate = self.rates[0] if self.rates else 48_000
        found = [{"name": n, "index": i, "default_samplerate": rate, **shape} for i, n in enumerate(self._known)]
        if kind and not found:
            raise self.PortAudioError("Error querying device -1")
        return found[0] if kind else found

    def RawOutputStream(self, rate, **options):
        return _Stream(self, True, rate, **options)

    def RawInputStream(self, rate, **options):
        return _Stream(self, False, rate, **options)


class _Stream:
    latency = 0.01

    def __init__(self, card, output, rate, device, channels, callback, **_):
        self.name, self.device = card._known[device], device
        if self.name not in card.plugged or (card.rates and rate not in card.rates):
            raise card.PortAudioError("Error opening stream")
        self.samplerate, self.channels, self.closed = rate, channels, False
        self._thread = threading.Thread(target=self._run, args=(card, output, callback), daemon=True)
        card.streams.append(self)

    def start(self):
        self._thread.start()

    def close(self, ignore_errors):
        self.closed = True
        if self._thread.is_alive():
            self._thread.join()
        self._thread = threading.Thread()  # one that never ran would hold on to the callback

    def _run(self, card, output, callback):
        size, done, due = round(self.latency * self.samplerate), 0, time.monotonic()
        while not self.closed and self.name in card.plugged:
            due = (time.monotonic() if output else due) + self.latency  # an input catches up, as a real one does
            block = np.full((size, self.channels), np.nan, np.float32)
            if not output:
                block[:] = card.sound(done, done + size)[: self.channels].T
            try:
                if output or not card.loses(done):
                    callback(block.data, size, None, _Status)
            except card.CallbackStop:
                return
            finally:
                if output:
                    card._blocks.append(block)
            done += size
            time.sleep(max(0, due - time.monotonic()))


class _Status:
    input_overflow = False
