"""Parses Lucene's classic query syntax into a syntax tree that is independent of the mapping."""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from dismax.common.cancellation import require_executor
from dismax.errors import QuerySyntaxError

_GRAMMAR = r"""
group: clause (conjunction_clause | clause)*
conjunction_clause: (AND | OR) clause
clause: [PLUS | MINUS | NOT] [WORD ":"] _body

_body: term | range | nested
term: (WORD | BARE_OPERATOR | QUOTED | REGEXP) (TILDE BOOST? | BOOST TILDE?)?
range: OPEN BOUND _TO BOUND CLOSE [BOOST]
nested: "(" group ")" [BOOST]

_SPACE: /[ \t\n\r\u3000]/
_START: /[^ \t\n\r\u3000+\-!():^\[\]"{}~\\\/]|\\./s
_INNER: /[^ \t\n\r\u3000!():^\[\]"{}~\\\/]|\\./s
_WORD_END: /(?![^ \t\n\r\u3000!():^\[\]"{}~\/])/

AND.2: ("AND" | "&&") _WORD_END
OR.2: ("OR" | "||") _WORD_END
NOT.2: "NOT" _WORD_END | /!(?![ \t\n\r\u3000])/
BARE_OPERATOR.3: /[+\-!]/ _SPACE
PLUS: "+"
MINUS: "-"
WORD: /(?!(AND|OR|NOT|&&|\|\|)(?![^ \t\n\r\u3000!():^\[\]"{}~\/]))/ _START _INNER*
QUOTED: /"([^"\\]|\\.)*"/s
REGEXP: /\/(\\\/|[^\/])*+\//
TILDE: /~([^ \t\n\r\u3000!():^\[\]"{}~*?\\\/]|\\.)*/s
BOOST: /\^[0-9]+(\.[0-9]+)?/
OPEN: "[" | "{"
CLOSE: "]" | "}"
_TO: /TO(?![^ \]}])/
BOUND: /"([\\]"|[^"])++"(?![^ \]}])|[^ \]}]+/

%ignore _SPACE
"""
_MAX_INLINE_LENGTH = 500
_ESCAPE = re.compile(r"\\(u.{0,4}|.|$)", re.DOTALL)
_FOUR_HEX_DIGITS = re.compile(r"u[0-9a-fA-F]{4}")

TermKind = Literal["word", "operator", "prefix", "wildcard", "regexp", "phrase"]


@dataclass(frozen=True, slots=True)
class TermNode:
    kind: TermKind
    text: str
    fuzzy_slop: str | None  # the text after `~`: a fuzziness or a slop


@dataclass(frozen=True, slots=True)
class RangeNode:
    low: str | None
    high: str | None
    includes_low: bool
    includes_high: bool


@dataclass(frozen=True, slots=True)
class ClauseNode:
    body: TermNode | RangeNode | list[ClauseNode]
    field: str | None
    boost: float | None
    modifier: str | None  # PLUS, MINUS or NOT
    conjunction: str | None = None  # AND or OR, preceding this clause


def parse_query(text: str) -> list[ClauseNode]:
    if len(text) > _MAX_INLINE_LENGTH:
        require_executor()
    try:
        nodes: Any = _get_parser().parse(text)
    except UnexpectedInput as error:
        offset = (
            getattr(getattr(error, "token", None), "type", None) != "$END" and error.pos_in_stream
        )
        unexpected_text = "<EOF>" if offset is False else text[offset:][:20]
        raise QuerySyntaxError(
            f'Encountered "{unexpected_text}" at line {error.line}, column {error.column}.'
        ) from None
    return list(nodes)


@cache
def _get_parser() -> Lark:
    require_executor()
    return Lark(_GRAMMAR, start="group", parser="lalr", transformer=_SyntaxTreeBuilder())


@v_args(inline=True)
class _SyntaxTreeBuilder(Transformer[Token, Any]):
    """Lark calls the method named after each rule of `_GRAMMAR`."""

    def group(self, *nodes: ClauseNode) -> list[ClauseNode]:
        return list(nodes)

    def conjunction_clause(self, conjunction: Token, node: ClauseNode) -> ClauseNode:
        return replace(node, conjunction=conjunction.type)

    def clause(self, modifier: Token | None, field: Token | None, body: Any) -> ClauseNode:
        if field is not None and field != "*" and _classify_term(field) != "word":
            raise QuerySyntaxError(
                f'Encountered ":" after "{field}"; a wildcard there needs a "\\".'
            )
        boost = float(body[1][1:]) if body[1] else None
        return ClauseNode(
            body[0], field and _unescape_text(field), boost, modifier and modifier.type
        )

    def nested(self, group: list[ClauseNode], boost: Token | None) -> tuple[Any, Token | None]:
        return group, boost

    def range(
        self, opening: Token, low: Token, high: Token, closing: Token, boost: Token | None
    ) -> tuple[Any, Token | None]:
        range_node = RangeNode(
            _parse_bound(low), _parse_bound(high), opening == "[", closing == "]"
        )
        return range_node, boost

    def term(self, token: Token, *suffixes: Token) -> tuple[Any, Token | None]:
        suffixes_by_type = {suffix.type: suffix for suffix in suffixes}
        fuzzy_slop = suffixes_by_type["TILDE"][1:] if "TILDE" in suffixes_by_type else None
        return TermNode(*_parse_term_token(token), fuzzy_slop), suffixes_by_type.get("BOOST")


def _parse_term_token(token: Token) -> tuple[TermKind, str]:
    if token.type == "BARE_OPERATOR":
        return "operator", token[0]
    if token.type == "QUOTED":
        return "phrase", _unescape_text(token[1:-1])
    if token.type == "REGEXP":
        return "regexp", token[1:-1]
    kind = _classify_term(token)
    if kind == "wildcard":
        return kind, str(token)
    return kind, _unescape_text(token[:-1] if kind == "prefix" else token)


def _classify_term(text: str) -> TermKind:
    if "*" not in text and "?" not in text:
        return "word"
    masked_text = _ESCAPE.sub("_", text)
    if text == "*" or "?" in masked_text or "*" in masked_text[:-1]:
        return "wildcard"
    return "prefix" if masked_text.endswith("*") else "word"


def _parse_bound(token: str) -> str | None:
    if token == "*":
        return None
    is_quoted = len(token) > 2 and token[0] == token[-1] == '"'
    return _unescape_text(token[1:-1] if is_quoted else token)


def _unescape_text(text: str) -> str:
    def decode_escape(escape: re.Match[str]) -> str:
        if _FOUR_HEX_DIGITS.fullmatch(escape[1]):
            return chr(int(escape[1][1:], 16))
        if escape[1][:1] in ("u", ""):
            raise QuerySyntaxError(f"Malformed escape sequence [{escape[0]}].")
        return escape[1]

    if "\\" not in text:
        return str(text)
    # Two consecutive escapes may form a surrogate pair.
    code_units = _ESCAPE.sub(decode_escape, text).encode("utf-16", "surrogatepass")
    return code_units.decode("utf-16", "replace")
