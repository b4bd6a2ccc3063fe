# Turns a program's --help into the body of a manual page. `page` is its name.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function add(line) { body = body line "\n" }

# An argument's name ends at two blanks or, where there is no room for them, with its last such word.
function add_entry(line,    words, count, at, term) {
    if (match(line, /  +[^ -]/)) {
        term = substr(line, 1, RSTART - 1)
    } else {
        count = split(line, words, " ")
        for (at = 2; at <= count && words[at] ~ /^-|^[A-Z.]+$|\||^(Excludes|Needs):$/; ++at) continue
        term = at > count ? line : substr(line, 1, index(line, " " words[at]) - 1)
    }
    line = substr(line, length(term) + 1)
    sub(/^ +/, "", line)
    sub(/ +REQUIRED/, "", term)
    add(".TP\n\\fB" escape(term) "\\fR")
    if (line != "") add(escape(line))
}

/^$/ { next }
/^Usage: / { usage = substr($0, 8); next }
/^[A-Z][^.]*:$/ && summary != "" {
    section = toupper(substr($0, 1, length($0) - 1))
    add(".SH \"" (section == "POSITIONALS" ? "ARGUMENTS" : section) "\"")
    next
}
/^[^ ]/ {
    if (summary == "") {
        summary = $0
        sub(/[.:]$/, "", summary)
        add(".SH DESCRIPTION")
    }
    add(".PP\n" escape($0))
    next
}
{
    indent = match($0, /[^ ]/) - 1
    text = substr($0, indent + 1)
    if (section == "EXAMPLES" || (section == "" && text !~ /^-/)) add(".PP\n.EX\n" escape(text) "\n.EE")
    else if (indent > 6) add(escape(text))
    else add_entry(text)
}

END {
    if (summary == "" || usage == "") {
        print page ": its --help has no summary or no usage" >"/dev/stderr"
        exit 1
    }
    printf ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n%s", page, escape(summary), escape(usage), body
}
