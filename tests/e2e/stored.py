"""A store with a little of everything, and what the commands say of it."""

import json

import postgres
from delivery import Gateway, go, places, start_model
from lab import ROOT, run
from mock_gitlab import GitLab
from story import BASE, CLEAN, ONE

HISTORY = "--repo=git.example.com/acme/widgets"
CHANGE = {"read.go": go(ONE, CLEAN, CLEAN)}
FORGOTTEN = {"id": 9, "user": {"login": "leaver"}, "path": "a.go", "diff_hunk": "+x()", "body": "Why is x called here?"}


class Stored:
    """A gateway with a forge. Its data folder is `gateway`, and may be filled before it starts."""

    def __init__(self, lab, authority=None):
        """Puts the store on PostgreSQL if there is an authority, and otherwise on SQLite."""
        self.lab = lab
        self.forge = GitLab(lab, BASE)
        self.model, self.model_url = start_model(lab)
        # The longest that results and jobs can be kept.
        self.settings = self.forge.settings | {"gateway__keep_results": "3650d", "jobs__keep": "3650d"}
        self.data = lab.folder / "gateway"
        self.url = None
        if authority:
            ca = lab.write("ca.crt", authority.cert_pem.bytes())
            self.url = self.settings["store__url"] = f"{postgres.start(lab, authority)}&sslrootcert={ca}"

    def start(self):
        self.gateway = Gateway(self.lab, self.model_url, **self.settings)
        self.forge.gateway = self.gateway.url
        return self

    def import_forgotten(self):
        file = self.lab.write("forgotten.jsonl", json.dumps(FORGOTTEN))
        return self.gateway.cli("history", "import", file, HISTORY)["repos"][0]

    def open_pull_request(self):
        self.forge.clone.push("work", CHANGE)
        return self.gateway.after(lambda: self.forge.open("work"))

    def fill(self):
        """Fills the store, and returns each command that reads it with its result."""
        cli = self.gateway.cli
        cli("history", "import", ROOT / "examples/history.jsonl", HISTORY)
        assert self.import_forgotten()["added"] == 1
        cli("history", "forget", "--author=leaver")
        review = ["review", f"--id={self.open_pull_request()['id']}"]
        cli("feedback", cli(*review)["findings"][0]["fingerprint"], "accepted", f"--repo={self.forge.name}")
        assert places(self.forge, 1) == [("read.go", 5)]
        search = ["history", "search", "the error is ignored", "--code=file, _ := os.Open(path)", HISTORY]
        commands = [review, search, ["history", "stats"], ["history", "export"], ["jobs", "list"]]
        return [{"command": command, "result": cli(*command)} for command in commands]

    def assert_whole(self, results):
        for result in results:
            assert_holds(self.gateway.cli(*result["command"]), result["result"], " ".join(result["command"][:2]))
        assert self.import_forgotten()["left_out"]["forgotten"] == 1

    def psql(self, *args):
        return run("psql", self.url, "--no-psqlrc", "--set=ON_ERROR_STOP=1", *args).stdout


def assert_holds(now, then, where):
    """Asserts that an old result still holds. A later version may add fields, and round differently."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where}: {key} is gone"
            if key != "timings":
                assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), f"{where}: {now}"
        for pair in zip(now, then, strict=True):
            assert_holds(*pair, where)
    else:
        assert abs(now - then) < 0.011 if isinstance(then, float) else now == then, f"{where}: {now!r} was {then!r}"
