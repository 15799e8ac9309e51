"""The C++ reference. Doxygen parses the public headers, and SECTIONS picks from its XML by name."""

import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, parse

from scripts.reference.page import CannotGenerate, Entry, Member, render

# The types and functions of the namespace xipc that users touch.
SECTIONS = {
    "Routers": "Router RouterOptions FinderAddress Limits FinderState TargetEvent ProcessStatus "
    "Subscription LogLevel LogSink Duration describe",
    "Calling": "Client CallOptions",
    "Serving": "serve co_serve CoResult co_reply IfGivenUp Responder RawResponder Kept Peer "
    "Credentials",
    "Errors": "Result Error ErrorCode Failure SetupError bad_args command_failed transport_failed "
    "system_failure printable",
    "Addresses": "Address Prefix to_asio from_asio",
    "Values": "List Bytes bytes_of text_of Args ArgsView AtomView AtomType Xrl parse_args "
    "add_parsed to_text value_text",
    "Daemons": "Module ModuleOptions PeerEvents SystemdNotifier SystemdOptions Testbed",
    "Routes": "RouteTable RouteTableOptions OpenTable IpRoute RouteStatus RouteState RouteCounts "
    "StandInRib",
    "Embedding a finder": "finder::Server finder::ServerOptions finder::Permits",
    "Other loops and bindings": "GuestLoop RemoteMethod ArgsWriter pack Completion Outcome "
    "PackedArgs unpack UnknownAtoms MethodHost Handler",
    "Transports": "Family ListenOptions Accounts Listener Channel Transfer Interest SleepPlan "
    "Waker",
}

# What users include, under libxipc/. A name is listed with the first that brings it in.
UMBRELLAS = (
    "xipc.hh",
    "asio.hh",
    "module.hh",
    "route_table.hh",
    "testbed.hh",
    "finder/server.hh",
    "transports/family.hh",
)

# A member that names one of these classes is left out. One that names any other class with no entry
# is an error, so that nothing goes missing unnoticed.
INTERNAL = {"BoundLabels", "ReplyPort", "SocketTable", "Reader", "Ticket"}

_CLASS = re.compile(r"^(?:class|struct) (?:\[\[\w+\]\] |XIPC_API )*([A-Z]\w*)", re.MULTILINE)

_PREFACE = """\
The types and functions of the namespace `xipc`. [The C++ API](api.md) shows how to use them, and
[xrlgen](xrlgen.md#the-stubs) describes the generated stubs. A `UniqueFunction` takes any callable,
even one that can only be moved. A `Token` is a callback or an Asio completion token."""

_DOXYFILE = """
INPUT = .
RECURSIVE = YES
QUIET = YES
WARNINGS = NO
EXTRACT_ALL = YES
GENERATE_HTML = NO
GENERATE_LATEX = NO
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
HAVE_DOT = NO
MARKDOWN_SUPPORT = NO
AUTOLINK_SUPPORT = NO
MACRO_EXPANSION = YES
EXPAND_ONLY_PREDEF = YES
SEARCH_INCLUDES = NO
PREDEFINED = XIPC_API=
"""


def page(headers: list[Path]) -> str:
    library = _Library(headers)
    sections = {
        title: [library.entry(name) for name in names.split()] for title, names in SECTIONS.items()
    }
    return render("C++ reference", _PREFACE, sections)


class _Library:
    def __init__(self, headers: list[Path]) -> None:
        self._reach = {name: _reached_from(name, headers) for name in UMBRELLAS}
        self._found: dict[str, list[Element]] = defaultdict(list)
        for compound in _run_doxygen(headers):
            name = _text(compound.find("compoundname"))
            if compound.get("kind") == "namespace":
                for member in _in_order(compound):
                    self._found[f"{name}::{_text(member.find('name'))}"].append(member)
            else:
                self._found[name.partition("<")[0]].append(compound)
        # Doxygen does not list a class that is only declared.
        classes = {name for header in headers for name in _CLASS.findall(header.read_text("utf-8"))}
        listed = {name.split("::")[-1] for names in SECTIONS.values() for name in names.split()}
        self._unlisted = classes - listed - {"UniqueFunction"}

    def entry(self, name: str) -> Entry:
        found = self._found.get(f"xipc::{name}")
        if not found:
            raise CannotGenerate(f"no public header has xipc::{name}; see SECTIONS in {__file__}")
        first = found[0]
        title = name.split("::")[-1]
        include = f"`<libxipc/{self._umbrella(name, first)}>`"
        kind = first.get("kind")
        if kind == "function":
            return Entry(title, f"In {include}.", members=self._members(found))
        if kind == "typedef":
            return Entry(title, f"`{_declaration(first)}`, in {include}.", _doc(first))
        if kind == "enum":
            values = [
                Member(f"{_text(v.find('name'))} {_text(v.find('initializer'))}".strip(), _doc(v))
                for v in first.findall("enumvalue")
            ]
            return Entry(title, f"`enum class {name}`, in {include}.", _doc(first), values)

        first = min(found, key=_line)
        bases = [_text(b) for b in first.findall("basecompoundref") if b.get("prot") == "public"]
        head = f"{_template(first)}{kind} {name}"
        head += f" : {', '.join(bases).replace('xipc::', '')}" if bases else ""
        members = self._aliases_of(name)
        members += self._members(_in_order(first))
        for special in found:
            if special is not first:
                members.append(self._specialization(special))
        return Entry(title, f"`{head}`, in {include}.", _doc(first), members)

    def _members(self, elements: list[Element]) -> list[Member]:
        members = [Member(_declaration(e), _doc(e)) for e in elements if _is_for_users(e)]
        members = [m for m in members if INTERNAL.isdisjoint(_words(m.declaration))]
        for member in members:
            if unknown := self._unlisted.intersection(_words(member.declaration)):
                raise CannotGenerate(
                    f"`{member.declaration}` names {min(unknown)}: add that to SECTIONS or to "
                    f"INTERNAL in {__file__}"
                )
        return members

    def _aliases_of(self, name: str) -> list[Member]:
        """Such as Ipv4Net for Prefix."""
        return [
            Member(_declaration(element), _doc(element))
            for elements in self._found.values()
            for element in elements
            if element.get("kind") == "typedef"
            and _text(element.find("type")).startswith(f"{name}<")
        ]

    def _specialization(self, compound: Element) -> Member:
        members = ", ".join(f"`{m.declaration}`" for m in self._members(_in_order(compound)))
        name = _text(compound.find("compoundname")).removeprefix("xipc::")
        return Member(name, f"{_doc(compound)} It has only {members}.")

    def _umbrella(self, name: str, element: Element) -> str:
        header = Path(element.findall("location")[0].attrib["file"])
        for umbrella, reached in self._reach.items():
            if header in reached:
                return umbrella
        raise CannotGenerate(f"xipc::{name} is in {header}, which none of {UMBRELLAS} includes")


def _reached_from(umbrella: str, headers: list[Path]) -> set[Path]:
    reached: set[Path] = set()
    waiting = [Path("libxipc", umbrella), Path(umbrella)]
    while waiting:
        header = waiting.pop()
        if header in headers and header not in reached:
            reached.add(header)
            names = re.findall(r'^#include "(.+)"', header.read_text("utf-8"), re.MULTILINE)
            waiting += [folder / name for name in names for folder in (header.parent, Path())]
    return reached


def _run_doxygen(headers: list[Path]) -> Iterator[Element]:
    """Yields each namespace and class."""
    if not shutil.which("doxygen"):
        raise CannotGenerate("doxygen is missing: run scripts/install_deps.sh test")
    with tempfile.TemporaryDirectory() as folder:
        for header in headers:
            copy = Path(folder, header)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(_for_doxygen(header.read_text("utf-8")), "utf-8")
        run = subprocess.run(
            ["doxygen", "-"], input=_DOXYFILE, cwd=folder, capture_output=True, text=True
        )
        if run.returncode != 0:
            raise CannotGenerate(f"doxygen failed: {run.stderr}")
        for pattern in ("namespace*.xml", "class*.xml", "struct*.xml"):
            for file in sorted(Path(folder, "xml").glob(pattern)):
                yield from parse(file).getroot()


def _for_doxygen(source: str) -> str:
    """Our comments are plain text, in which Doxygen would see commands and HTML."""

    def escape(comment: re.Match[str]) -> str:
        return re.sub(r'[\\@<>&#%"$]|--', r"\\\g<0>", comment[0])

    # Doxygen takes a class that has an attribute for a variable.
    source = re.sub(r"\[\[[\w:]+\]\] ", "", source)
    return re.sub(r"^ *///.*", escape, source, flags=re.MULTILINE)


def _in_order(compound: Element) -> list[Element]:
    return sorted(compound.findall("sectiondef/memberdef"), key=_place)


def _place(element: Element) -> tuple[str, int]:
    location = element.findall("location")[0].attrib
    return location["file"], int(location["line"])


def _line(element: Element) -> int:
    return _place(element)[1]


def _is_for_users(member: Element) -> bool:
    """Leaves out what every class has: its destructor, copies and moves."""
    name, arguments = _text(member.find("name")), _text(member.find("argsstring"))
    if member.get("kind") == "friend":
        return name.startswith("operator")
    is_copy = re.match(rf"\((const )?{re.escape(name)}&", arguments)
    is_routine = is_copy or name.startswith("~") or name == "operator=" or "delete" in arguments
    return member.get("prot") == "public" and not is_routine


def _declaration(member: Element) -> str:
    name, kind = _text(member.find("name")), member.get("kind")
    of_type = re.sub(r"\b(constexpr|friend|inline) ", "", _text(member.find("type")) + " ").strip()
    if kind == "typedef":
        return f"using {name} = {of_type}"
    words = [word for word in ("static", "explicit") if member.get(word) == "yes"]
    words += ["constexpr"] if kind == "variable" and member.get("constexpr") == "yes" else []
    words += ["virtual"] if member.get("virt", "non-virtual") != "non-virtual" else []
    rest = re.sub(r" ?= default$| override", "", _text(member.find("argsstring")))
    if kind == "variable" and (value := _text(member.find("initializer"))) not in ("", "{}"):
        rest += f" {value}" if value.startswith("=") else value
    if condition := _text(member.find("requiresclause")):
        rest += f" requires {condition}"
    return _tidy(f"{_template(member)}{' '.join([*words, of_type, name])}{rest}")


def _template(element: Element) -> str:
    parameters = [
        f"{_text(p.find('type'))} {_text(p.find('declname'))}".strip()
        + (f" = {default}" if (default := _text(p.find("defval"))) else "")
        for p in element.findall("templateparamlist/param")
    ]
    return f"template <{', '.join(parameters)}> " if parameters else ""


def _text(element: Element | None) -> str:
    return "" if element is None else _tidy("".join(element.itertext()))


def _tidy(code: str) -> str:
    """Spaces it as clang-format does."""
    for pattern, replacement in (
        (r"\s+", " "),
        (r"(?<=\w)< ", "<"),
        (r" >", ">"),
        (r"(?<=[\w>]) (&&?|\*)(?=\w)", r"\1 "),
        (r"(?<=[\w>]) (&&?|\*)(?!&? [\w(])", r"\1"),
        (r"(?<=[\w)&*])(?<!operator) ?=(?!=) ?", " = "),
    ):
        code = re.sub(pattern, replacement, code)
    return code.strip()


def _words(code: str) -> list[str]:
    return re.findall(r"\w+", code)


def _doc(element: Element) -> str:
    paragraphs = element.findall("briefdescription/para")
    paragraphs += element.findall("detaileddescription/para")
    return "\n\n".join("".join(paragraph.itertext()).strip() for paragraph in paragraphs)
