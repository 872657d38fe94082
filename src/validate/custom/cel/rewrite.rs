//! Makes a parsed rule safe to run: every operand passes the meter, and no function is called that is not listed here.

use std::ops::RangeInclusive;

use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators};
use kube_cel::cel::parser::Expression;

use super::corrections::{self, TYPES};
use super::meter::{COMPARE, COMPARE_PAIRS, COPY};

const MAX_DEPTH: usize = 48;

/// The functions that do as the server does, with the numbers of their operands, of which a receiver is one, and the
/// meter for those.
const FUNCTIONS: [(RangeInclusive<usize>, &str, &str); 9] = [
    (
        0..=0,
        COPY,
        "optional.none format.dns1123Label format.dns1123Subdomain format.dns1035Label format.qualifiedName \
        format.dns1123LabelPrefix format.dns1123SubdomainPrefix format.dns1035LabelPrefix format.labelValue format.uuid",
    ),
    (
        1..=1,
        COPY,
        "size type dyn int uint double string bytes duration timestamp lowerAscii upperAscii trim reverse \
        optional.of optional.ofNonZeroValue hasValue value first last isSorted sum min max sort flatten strings.quote \
        getFullYear getMonth getDate getDayOfMonth getDayOfWeek getDayOfYear getHours getMinutes getSeconds \
        url isURL getScheme getHost getHostname getPort getEscapedPath \
        quantity isQuantity isInteger asInteger asApproximateFloat sign semver isSemver major minor patch \
        ip isIP ip.isCanonical family isLoopback isUnspecified isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast \
        cidr isCIDR prefixLength masked",
    ),
    (
        2..=2,
        COPY,
        "contains startsWith endsWith matches find findAll charAt or orValue validate \
        isGreaterThan isLessThan compareTo add sub containsIP containsCIDR",
    ),
    (2..=3, COPY, "substring split"),
    (3..=3, COPY, "slice"),
    (1..=1, COMPARE_PAIRS, "distinct"),
    (1..=2, COMPARE_PAIRS, "join"),
    (2..=2, COMPARE_PAIRS, "indexOf lastIndexOf sets.contains sets.equivalent sets.intersects"),
    (3..=3, COMPARE_PAIRS, "replace"),
];

/// `None` if it is nested too deeply, or has a part that the interpreter cannot run.
pub fn rewrite(rule: Expression) -> Option<Expression> {
    operand(rule, COPY, 0)
}

fn call(function: &str, args: Vec<Expression>) -> Expr {
    Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args })
}

fn node(expr: Expr) -> Expression {
    Expression { id: 0, expr }
}

fn text(text: &str) -> Expression {
    node(Expr::Literal(LiteralValue::String(text.into())))
}

fn operand(expression: Expression, meter: &str, depth: usize) -> Option<Expression> {
    if depth > MAX_DEPTH {
        return None;
    }
    let inner = |expression| operand(expression, COPY, depth + 1);
    let rewritten = match expression.expr {
        Expr::Ident(name) if TYPES.contains(&&*name) => text(&corrections::type_named(&name)).expr,
        plain @ (Expr::Literal(_) | Expr::Ident(_)) => plain,
        Expr::Select(select) => {
            let function = if select.test { corrections::HAS } else { corrections::SELECT };
            call(function, vec![inner(*select.operand)?, text(&unescaped(&select.field))])
        }
        Expr::List(mut list) => {
            list.elements = list.elements.into_iter().map(inner).collect::<Option<_>>()?;
            Expr::List(list)
        }
        Expr::Map(mut map) => {
            for entry in &mut map.entries {
                let EntryExpr::MapEntry(entry) = &mut entry.expr else { return None };
                for part in [&mut entry.key, &mut entry.value] {
                    *part = inner(std::mem::take(part))?;
                }
            }
            Expr::Map(map)
        }
        Expr::Comprehension(comprehension) => loop_of(*comprehension, depth + 1)?,
        Expr::Call(function) => call_of(function, depth + 1)?,
        Expr::Struct(_) | Expr::Unspecified => return None,
    };
    Some(node(call(meter, vec![node(rewritten)])))
}

/// The field that an identifier names. CEL's own words and a few signs are spelled out in it.
fn unescaped(identifier: &str) -> String {
    const SIGNS: [(&str, &str); 4] =
        [("__dash__", "-"), ("__dot__", "."), ("__slash__", "/"), ("__underscores__", "__")];
    let (mut field, mut rest) = (String::new(), identifier);
    while let Some(next) = rest.chars().next() {
        let sign = SIGNS.into_iter().find(|(escape, _)| rest.starts_with(escape));
        let (written, meant) = sign.unwrap_or((&rest[..next.len_utf8()], &rest[..next.len_utf8()]));
        field += meant;
        rest = &rest[written.len()..];
    }
    let word = identifier.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    word.filter(|_| field == identifier).map_or(field, str::to_owned)
}

fn loop_of(mut comprehension: ComprehensionExpr, depth: usize) -> Option<Expr> {
    let inner = |expression| operand(expression, COPY, depth);
    if let Expr::Call(step) = &mut comprehension.loop_step.expr
        && matches!(&*step.func_name, operators::LOGICAL_AND | operators::LOGICAL_OR)
    {
        let function = if step.func_name == operators::LOGICAL_AND { corrections::ALL } else { corrections::EXISTS };
        let (range, condition) = (inner(comprehension.iter_range)?, inner(step.args.pop()?)?);
        return Some(call(function, vec![range, text(&comprehension.iter_var), condition]));
    }
    let ComprehensionExpr { iter_range, accu_init, loop_cond, loop_step, result, .. } = &mut comprehension;
    for part in [&mut *iter_range, accu_init, loop_cond, loop_step, result] {
        *part = inner(std::mem::take(part))?;
    }
    *iter_range = node(call(corrections::ELEMENTS, vec![std::mem::take(iter_range)]));
    Some(Expr::Comprehension(Box::new(comprehension)))
}

fn call_of(CallExpr { func_name: mut name, mut target, mut args }: CallExpr, depth: usize) -> Option<Expr> {
    if let Some(Expr::Ident(library)) = target.as_ref().map(|target| &target.expr)
        && listed(&format!("{library}.{name}"), args.len()).is_some()
    {
        (name, target) = (format!("{library}.{name}"), None);
    }
    let inner = |expression| operand(expression, COPY, depth);
    // The parser does not know the macros with two variables, nor those on optional values.
    let binder = match (&*name, args.len()) {
        ("all", 3) => Some(corrections::ALL),
        ("exists", 3) => Some(corrections::EXISTS),
        ("optMap", 2) => Some(corrections::OPTIONAL_MAP),
        _ => None,
    };
    if let Some(function) = binder {
        let (body, mut operands) = (inner(args.pop()?)?, vec![inner(*target?)?]);
        for variable in args {
            let Expr::Ident(variable) = variable.expr else { return None };
            operands.push(text(&variable));
        }
        operands.push(body);
        return Some(call(function, operands));
    }

    let meter = match &*name {
        operators::OPT_SELECT => {
            let Expr::Literal(LiteralValue::String(field)) = args.pop()?.expr else { return None };
            return Some(call(corrections::SELECT_OPTIONAL, vec![inner(args.pop()?)?, text(&unescaped(&field))]));
        }
        operators::EQUALS | operators::NOT_EQUALS | operators::IN => COMPARE,
        operator if !operator.starts_with(char::is_alphabetic) => COPY,
        // The rest of the rule may still decide it.
        function => match listed(function, args.len() + usize::from(target.is_some())) {
            Some(meter) => meter,
            None => return Some(call("@unknown", Vec::new())),
        },
    };
    let mut args = args.into_iter().map(|arg| operand(arg, meter, depth)).collect::<Option<Vec<_>>>()?;
    let mut target = match target {
        Some(target) => Some(Box::new(operand(*target, meter, depth)?)),
        None => None,
    };
    if let Some(correction) = corrections::in_place_of(&name) {
        args.splice(0..0, target.take().map(|target| *target));
        name = correction;
    }
    Some(Expr::Call(CallExpr { func_name: name, target, args }))
}

/// The meter for the operands of a function that is listed.
fn listed(function: &str, operands: usize) -> Option<&'static str> {
    let mut rows = FUNCTIONS.into_iter().filter(|(counts, ..)| counts.contains(&operands));
    rows.find(|(.., names)| names.split_whitespace().any(|name| name == function)).map(|(_, meter, _)| meter)
}
