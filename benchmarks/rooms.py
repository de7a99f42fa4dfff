"""How long each example takes to render and to separate, and how well it separates.

python benchmarks/rooms.py
"""

import time
from dataclasses import replace

from bssgui.engine.evaluation.scoring import Scorer
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.project.simulated import simulate
from bssgui.rooms.examples import examples
from bssgui.rooms.scene import Scene


def render_s(scene: Scene) -> float:
    began = time.perf_counter()
    simulate(scene)
    return time.perf_counter() - began


def main() -> None:
    print(f"The first rendering, with its imports: {render_s(examples()['two-talkers'].scene):.2f} s\n")
    print("| Example | Method | Sources | Render, s | At T60 2 s | Separate, s | SDR, dB |\n" + "|---" * 7 + "|")
    for example in examples().values():
        scene, project = example.scene, simulate(example.scene)
        renders_s = [min(render_s(each) for _ in range(3)) for each in (scene, replace(scene, t60_s=2.0))]
        assert project.references is not None
        for method in dict.fromkeys([example.method, "auto"]):
            began = time.perf_counter()
            result = Run(project.checkup, Settings(method, None if method == "auto" else example.n_sources)).finish()
            result.audio()
            separate_s = time.perf_counter() - began
            sdr_db = Scorer(project.references, scene.sample_rate).of_result(result, filters=False).means["sdr"]
            times = " | ".join(f"{each:.2f}" for each in (*renders_s, separate_s))
            print(f"| {example.title} | {method} | {result.n_sources} | {times} | {sdr_db:.1f} |")


if __name__ == "__main__":
    main()
