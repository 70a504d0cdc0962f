"""Runs the kit's runner on kits whose programs are small scripts."""

import json
import lzma
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


def prints(case, implementation, seconds, **more):
    row = {"case": case, "impl": implementation, "seconds": seconds, **more}
    return f"print({json.dumps(row)!r}, flush=True)\n"


ADAPTERS = [{"name": "Soft", "kind": "software"}, {"name": "Card", "kind": "discrete"}]
LISTS_CASES = "import sys\nif sys.argv[1] == '--list': print('gemm_f32\\nsum'); sys.exit()\n"


class RunnerTest(unittest.TestCase):
    def run_kit(self, *arguments, torch="", tests=None, nvidia_smi=None, earlier=None, **programs):
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        tests = tests or {}
        programs = {
            "warpweft": f"print({json.dumps(ADAPTERS)!r})",
            "warpweft-bench": prints("sum", "warpweft", 0.001, device="Own spelling"),
            **programs,
        }
        (folder / "bin").mkdir()
        shebang = f"#!{sys.executable}\n"
        for name, source in {**programs, **tests}.items():
            (folder / "bin" / f"{name}.xz").write_bytes(lzma.compress((shebang + source).encode()))
        if nvidia_smi:
            (folder / "nvidia-smi").write_text(shebang + nvidia_smi)
            (folder / "nvidia-smi").chmod(0o755)
        manifest = {"commit": "abc123", "programs": list(programs), "tests": list(tests)}
        (folder / "kit.json").write_text(json.dumps(manifest))
        (folder / "torch_peer.py").write_text(torch)
        runner = shutil.copy(Path(__file__).with_name("run.py"), folder)
        out = folder / "results.jsonl"
        if earlier:
            out.write_text(json.dumps(earlier) + "\n")
        command = [sys.executable, runner, "--out", out, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env={"PATH": str(folder)}, check=False)
        rows = [json.loads(line) for line in out.read_text().splitlines()] if out.exists() else []
        return done.returncode, rows, done.stderr

    def test_the_cpu_has_peers_of_its_own(self):
        ours = "import sys\nassert sys.argv[1] == '--cpu'\n" + prints("cpu_sum", "warpweft", 0.001)
        candle = LISTS_CASES.replace("sum", "cpu_sum") + prints("cpu_sum", "candle", 0.002)
        torch = prints("sum", "torch", 0.002)
        status, rows, log = self.run_kit("--cpu", torch=torch, candle=candle, **{"warpweft-bench": ours})
        self.assertEqual((status, [row["impl"] for row in rows]), (0, ["warpweft", "candle"]), log)
        self.assertTrue(all(row["device"].endswith(" cores") for row in rows), rows)

    def test_every_row_names_one_device_and_the_commit(self):
        status, rows, log = self.run_kit(torch="print('chatter')\n" + prints("sum", "torch", 0.002))
        self.assertEqual(status, 0, log)
        self.assertEqual([(row["device"], row["commit"]) for row in rows], [("Card", "abc123")] * 2)
        self.assertEqual(rows[0]["adapter"], "Own spelling")
        self.assertIn("2000.0 (2.00x)", log)

    def test_nvidia_smi_spells_the_device_where_it_exists(self):
        _, rows, _ = self.run_kit(nvidia_smi="print('NVIDIA Card 80GB, 580.1')")
        self.assertEqual((rows[0]["device"], rows[0]["driver"]), ("NVIDIA Card 80GB", "580.1"))

    def test_a_hang_or_a_crash_spares_the_other_results(self):
        hangs = prints("sum", "torch", 0.002) + "import time; time.sleep(600)"
        crashes = LISTS_CASES + "if sys.argv[1] == 'gemm_f32': sys.exit(3)\n" + prints("sum", "burn_wgsl", 1)
        status, rows, log = self.run_kit("--timeout", "4", torch=hangs, burn_wgsl=crashes)
        self.assertEqual(status, 1)
        self.assertEqual([row["impl"] for row in rows], ["warpweft", "torch", "burn_wgsl"])
        self.assertIn("FAILED torch: stopped after 4 s", log)
        self.assertIn("FAILED burn_wgsl gemm_f32: exit status 3", log)

    def test_filters_choose_cases_and_implementations(self):
        burn = LISTS_CASES + "assert sys.argv[1] == 'gemm_f32'\n" + prints("gemm_f32", "burn_wgsl", 1)
        status, rows, log = self.run_kit("gemm", "--impl", "wgsl", burn_wgsl=burn)
        self.assertEqual(status, 0, log)
        self.assertEqual([(row["case"], row["impl"]) for row in rows], [("gemm_f32", "burn_wgsl")])

    def test_a_row_without_a_time_is_a_failure_and_is_not_stored(self):
        status, rows, log = self.run_kit("--impl", "torch", torch=prints("sum", "torch", None))
        self.assertEqual((status, rows), (1, []))
        self.assertIn("FAILED torch sum: no time", log)

    def test_a_gpus_run_names_its_host_and_refuses_times_from_the_cpu(self):
        _, rows, _ = self.run_kit()
        self.assertTrue(rows[0]["host"].endswith(" cores"), rows)
        status, rows, log = self.run_kit(**{"warpweft-bench": prints("sum", "warpweft", 1, device="CPU")})
        self.assertEqual((status, rows), (1, []))
        self.assertIn("FAILED warpweft sum: it ran on the CPU", log)

    def test_earlier_results_are_replaced_only_by_new_ones(self):
        status, rows, _ = self.run_kit(earlier={"case": "old"}, **{"warpweft-bench": ""})
        self.assertEqual((status, rows), (1, [{"case": "old"}]))
        status, rows, _ = self.run_kit(earlier={"case": "old"})
        self.assertEqual((status, [row["case"] for row in rows]), (0, ["sum"]))

    def test_a_timeout_must_be_positive(self):
        status, _, log = self.run_kit("--timeout", "-1")
        self.assertEqual(status, 2)
        self.assertIn("--timeout must be a positive number", log)

    def test_asking_for_what_the_kit_lacks_fails(self):
        for arguments, advice in [(["--tests"], "with --tests"), (["--impl", "spirv"], "with --peers")]:
            status, _, log = self.run_kit(*arguments)
            self.assertEqual(status, 1)
            self.assertIn(advice, log)

    def test_a_failing_test_program_is_named(self):
        status, rows, log = self.run_kit("--tests", tests={"bad": "raise SystemExit(101)", "good": ""})
        self.assertEqual((status, rows), (1, []))
        self.assertTrue(log.endswith("2 test programs ran\nFAILED bad: exit status 101\n"), log)
