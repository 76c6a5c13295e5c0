"""Help, the manual, completion, and bad usage."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from cli.models import SHAPES, STAR, refusal
from support import BUILD, ROOT
from support.cli import output_of, ulna

COMMANDS = re.findall(r"^  (\w+)  ", output_of("--help"), re.MULTILINE)


def options_of(command):
    return re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", output_of(command, "--help"), re.MULTILINE)


def test_the_overview_lists_the_commands():
    assert {"run", "bench", "inspect", "verify", "eval", "convert", "backends"} <= set(COMMANDS)
    assert re.fullmatch(r"ulna \d+\.\d+\.\d+\n", output_of("--version"))
    assert ulna().returncode == 2


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_a_terminal_and_its_examples_are_good_usage(command):
    text = output_of(command, "--help")
    assert text == output_of("help", command)
    assert max(map(len, text.splitlines())) <= 80
    examples = re.findall(rf"ulna ({command}\b[^|>)\n]*)", text.partition("examples:")[2])
    assert examples
    for example in examples:
        assert ulna(*shlex.split(example)).returncode != 2, example


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_manual_and_the_docs(command):
    manual = output_of("manual").replace("\\-", "-")
    page = (ROOT / "docs/cli.md").read_text()
    for option in options_of(command):
        assert option in manual
        assert re.search(rf"{option}(?![\w-])", page), f"docs/cli.md lacks {option}"


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["ins"], ["inspect"]),
        (["run", "m", "--lab"], ["--labels"]),
        (["bench", "--lab"], []),
        (["run", "--layout", "n"], ["nhwc", "nchw"]),
        (["completion", "z"], ["zsh"]),
        (["run", ""], []),
    ],
)
def test_bash_completes(words, offered):
    script = f"""{output_of("completion", "bash")}
        COMP_WORDS=(ulna {shlex.join(words)}) COMP_CWORD={len(words)}
        _ulna
        echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["fly"], "no command 'fly'"),
        (["run"], "needs a model"),
        (["eval", SHAPES], "needs a folder"),
        (["run", SHAPES, STAR], "put -i before each input"),
        (["run", SHAPES, "--colour"], "no option --colour"),
        (["run", SHAPES, "-x"], "no option -x"),
        (["run", SHAPES, "--dot"], "no option --dot"),
        (["run", SHAPES, "--json=yes"], "--json"),
        (["run", SHAPES, "-i"], "-i needs a value"),
        (["run", SHAPES, "--threads", "0"], "whole number"),
        (["run", SHAPES, "--threads", "two"], "'two'"),
        (["bench", SHAPES, "--seconds", "nan"], "above 0"),
        (["run", SHAPES, "--range", "1"], "two numbers"),
        (["run", SHAPES, "--range", "1,1"], "different"),
        (["run", SHAPES, "--mean", "1,2"], "three channels"),
        (["run", SHAPES, "--std", "0"], "above 0"),
        (["run", SHAPES, "--layout", "hwc"], "nhwc|nchw"),
        (["run", SHAPES, "--option", "cpu.winograd"], "KEY=VALUE"),
        (["inspect", SHAPES, "--shape", "1x32"], "1,?,?,3"),
        (["inspect", SHAPES, "--json", "--dot"], "choose one"),
        (["completion", "csh"], "bash, fish or zsh"),
    ],
)
def test_bad_usage_exits_with_2(args, words):
    assert words in refusal(*args, status=2)


def test_a_full_disk_is_reported():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([BUILD / "ulna", "backends"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"No space left" in done.stderr
