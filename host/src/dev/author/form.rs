//! A schema as a form. Each keyword is taken out of the schema as it is expressed, and any that is
//! left over is refused.

use anyhow::{Context, Result, bail, ensure};
use quick_xml::escape::escape;
use saw_core::text::quoted;
use serde::Serialize;
use serde_json::{Map, Value};

use super::pattern;
use crate::dev::js;

/// They constrain nothing.
const NOTES: [&str; 5] = ["$schema", "$comment", "title", "description", "examples"];
const INSTEAD: &str = "generate it as `imperative`";

/// What the handler makes of a field's text.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Text,
    Number,
    Flag,
    List,
}

pub struct Field {
    name: String,
    label: String,
    kind: Kind,
    attributes: Vec<(&'static str, String)>,
    /// Those of a `<select>`.
    options: Option<Vec<String>>,
    default: Option<Value>,
}

struct Keywords(Map<String, Value>);

impl Keywords {
    /// A keyword whose value `read` does not accept stays.
    fn take<T>(&mut self, key: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let value = read(self.0.get(key)?)?;
        self.0.shift_remove(key);
        Some(value)
    }

    fn text(&mut self, key: &str) -> Option<String> {
        self.take(key, |value| value.as_str().map(Into::into))
    }

    fn is(&mut self, key: &str, wanted: impl Into<Value>) -> bool {
        self.take(key, |value| (*value == wanted.into()).then_some(())).is_some()
    }

    fn texts(&mut self, key: &str) -> Option<Vec<String>> {
        self.take(key, |value| serde_json::from_value(value.clone()).ok())
    }

    /// An empty choice could not be told from none.
    fn choices(&mut self) -> Result<Option<Vec<String>>> {
        let choices = self.texts("enum");
        let is_usable = |all: &Vec<String>| !all.is_empty() && !all.iter().any(String::is_empty);
        ensure!(choices.as_ref().is_none_or(is_usable), "an empty choice in `enum`");
        Ok(choices)
    }

    fn done(self) -> Result<()> {
        match self.0.keys().find(|key| !NOTES.contains(&key.as_str())) {
            Some(key) => bail!("this {}", quoted(key)),
            None => Ok(()),
        }
    }
}

pub fn fields(schema: &Map<String, Value>) -> Result<Vec<Field>> {
    let refusal =
        |place: &str, error| anyhow::anyhow!("{place}: a form cannot express {error}; {INSTEAD}");
    let mut root = Keywords(schema.clone());
    root.is("type", "object");
    root.is("additionalProperties", false);
    let required = root.texts("required").unwrap_or_default();
    let properties = root.take("properties", |it| it.as_object().cloned()).unwrap_or_default();
    root.done().map_err(|error| refusal("the schema", error))?;
    let stray = required.iter().find(|name| !properties.contains_key(*name));
    ensure!(stray.is_none(), "`required` names something that is not in `properties`");
    let one = |(name, schema): (&String, &Value)| {
        field(name, schema, required.contains(name)).map_err(|error| refusal(&quoted(name), error))
    };
    properties.iter().map(one).collect()
}

fn field(name: &str, schema: &Value, is_required: bool) -> Result<Field> {
    ensure!(!name.is_empty() && name.trim() == name, "such a name");
    let mut keywords = Keywords(schema.as_object().context("such a schema")?.clone());
    let mut field = Field {
        name: name.into(),
        label: keywords.text("title").unwrap_or(name.into()),
        kind: Kind::Text,
        attributes: Vec::from_iter(
            keywords.text("description").map(|it| ("toolparamdescription", it)),
        ),
        options: None,
        default: keywords.take("default", |it| Some(it.clone())),
    };
    match keywords.text("type").as_deref() {
        Some("string") => field.text(&mut keywords)?,
        Some("number") => field.number(&mut keywords, None)?,
        Some("integer") => field.number(&mut keywords, Some(1.0))?,
        Some("boolean") => {
            ensure!(!is_required, "a required boolean, since a required checkbox must be ticked");
            field.kind = Kind::Flag;
            field.attributes.push(("type", "checkbox".into()));
        }
        Some("array") => field.list(&mut keywords, is_required)?,
        _ => bail!("anything but a string, a number, a boolean or a list of choices"),
    }
    field.attributes.extend(is_required.then(|| ("required", String::new())));
    keywords.done().map(|()| field)
}

impl Field {
    fn text(&mut self, keywords: &mut Keywords) -> Result<()> {
        self.options = keywords.choices()?;
        if self.options.is_some() {
            return Ok(());
        }
        let kind = keywords.take("format", |format| match format.as_str()? {
            "date" => Some("date"),
            "email" => Some("email"),
            "uri" => Some("url"),
            _ => None,
        });
        self.attributes.push(("type", kind.unwrap_or("text").into()));
        if kind == Some("date") {
            return Ok(());
        }
        let own = keywords.take("pattern", |it| pattern::whole(it.as_str()?));
        // `minlength` and `maxlength` hold only for what a person types.
        let lengths = ["minLength", "maxLength"].map(|key| keywords.take(key, Value::as_u64));
        let length = match lengths {
            [None, None] => None,
            [Some(least), Some(most)] if least > most => bail!("a `minLength` above `maxLength`"),
            [least, most] => {
                let most = most.map(|most| most.to_string()).unwrap_or_default();
                Some(format!(r"[\s\S]{{{},{most}}}$", least.unwrap_or(0)))
            }
        };
        self.attributes.extend(match (length, own) {
            (Some(length), Some(own)) => Some(("pattern", format!("^(?={length}){own}"))),
            (Some(length), None) => Some(("pattern", format!("^{length}"))),
            (None, own) => own.map(|own| ("pattern", own)),
        });
        Ok(())
    }

    fn number(&mut self, keywords: &mut Keywords, unit: Option<f64>) -> Result<()> {
        let fits = |step: &f64| *step > 0.0 && (unit.is_none() || step.fract() == 0.0);
        let step = keywords.take("multipleOf", |it| it.as_f64().filter(fits)).or(unit);
        let [least, most] = ["minimum", "maximum"].map(|key| keywords.take(key, Value::as_f64));
        // A form counts its steps from the minimum, or else from the default.
        let base = least.or(self.default.as_ref().and_then(Value::as_f64));
        let steps = base.zip(step).map_or(0.0, |(base, step)| base / step);
        ensure!((steps - steps.round()).abs() < 1e-9, "a `minimum` or `default` between its steps");
        self.kind = Kind::Number;
        self.attributes.push(("type", "number".into()));
        self.attributes.push(("step", step.map_or("any".into(), |step| step.to_string())));
        let bounds = [("min", least), ("max", most)].into_iter();
        self.attributes.extend(bounds.filter_map(|(key, bound)| Some((key, bound?.to_string()))));
        Ok(())
    }

    fn list(&mut self, keywords: &mut Keywords, is_required: bool) -> Result<()> {
        let mut items =
            Keywords(keywords.take("items", |it| it.as_object().cloned()).unwrap_or_default());
        items.is("type", "string");
        self.options =
            Some(items.choices()?.context("a list whose items are not an `enum` of strings")?);
        items.done()?;
        ensure!(keywords.is("uniqueItems", true), "a list without `uniqueItems`");
        let is_filled = keywords.is("minItems", 1);
        ensure!(is_filled || !is_required, "a required list that may be empty");
        self.kind = Kind::List;
        self.attributes.push(("multiple", String::new()));
        Ok(())
    }

    fn html(&self) -> String {
        let default = self.default.as_ref().filter(|default| !default.is_null());
        let mut attributes = vec![("name", self.name.clone())];
        attributes.extend(self.attributes.iter().cloned());
        let control = if let Some(options) = &self.options {
            let option = |text: &String| {
                let is_it = |it: &Value| it == text;
                let chosen = default.is_some_and(|it| {
                    is_it(it) || it.as_array().is_some_and(|all| all.iter().any(is_it))
                });
                let selected = if chosen { " selected" } else { "" };
                format!("      <option value=\"{0}\"{selected}>{0}</option>\n", escape(text))
            };
            // Or the first choice would be sent where none was made.
            let needs_blank = self.kind == Kind::Text && default.is_none();
            let blank = if needs_blank { "      <option value=\"\"></option>\n" } else { "" };
            let options: String = options.iter().map(option).collect();
            format!("<select{}>\n{blank}{options}    </select>", written(&attributes))
        } else {
            attributes.extend(match default {
                None | Some(Value::Bool(false)) => None,
                Some(Value::Bool(true)) => Some(("checked", String::new())),
                Some(Value::String(text)) => Some(("value", text.clone())),
                Some(other) => Some(("value", other.to_string())),
            });
            format!("<input{}>", written(&attributes))
        };
        format!("  <label>\n    {}\n    {control}\n  </label>\n", escape(&self.label))
    }
}

fn written(attributes: &[(&str, String)]) -> String {
    let one = |(key, value): &(&str, String)| match value.is_empty() {
        true => format!(" {key}"),
        false => format!(" {key}=\"{}\"", escape(value)),
    };
    attributes.iter().map(one).collect()
}

pub fn html(name: &str, description: &str, fields: &[Field]) -> String {
    let own = written(&[("toolname", name.into()), ("tooldescription", description.into())]);
    let fields: String = fields.iter().map(Field::html).collect();
    format!("<form{own} toolautosubmit>\n{fields}  <button>Submit</button>\n</form>")
}

/// It listens on the document, since a field's name can hide any member of its form.
pub fn handler(name: &str, run: &str, fields: &[Field]) -> String {
    let kinds: Vec<_> = fields.iter().map(|field| (&field.name, field.kind)).collect();
    format!(
        "{run}

/**
 * Answers the form, for people and for agents, until `signal` aborts.
 * @param {{AbortSignal}} signal
 */
export function register(signal) {{
  const fields = {};
  const answer = event => {{
    if (!Element.prototype.matches.call(event.target, {})) return;
    event.preventDefault();
    const data = new FormData(event.target);
    const given = fields.filter(([name, kind]) => kind === 'flag' || data.get(name));
    const read = (name, kind) =>
      ({{ text: data.get(name), number: Number(data.get(name)), flag: data.has(name), list: data.getAll(name) }})[kind];
    const args = Object.fromEntries(given.map(([name, kind]) => [name, read(name, kind)]));
    const result = (async () => run(args, {{ signal }}))();
    if (event.agentInvoked) event.respondWith(result);
  }};
  document.addEventListener('submit', answer, {{ signal }});
}}",
        js(kinds),
        js(format!("form[toolname='{name}']"))
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_constraint_is_dropped() {
        for (schema, named) in [
            (json!({ "type": "number", "exclusiveMinimum": 0 }), "exclusiveMinimum"),
            (json!({ "type": "integer", "minimum": 1, "multipleOf": 2 }), "between its steps"),
            (json!({ "type": "integer", "enum": [1, 2] }), "enum"),
            (json!({ "type": "string", "format": "uuid" }), "format"),
            (json!({ "type": "string", "format": "date", "pattern": "^2" }), "pattern"),
            (json!({ "type": "string", "pattern": "[a-z-]" }), "pattern"),
            (json!({ "type": "string", "enum": ["a"], "maxLength": 0 }), "maxLength"),
            (json!({ "type": "boolean" }), "required boolean"),
            (json!({ "type": "array", "items": { "type": "string" } }), "enum"),
            (json!({ "type": "object" }), "anything but"),
            (json!({ "type": ["string", "null"] }), "anything but"),
        ] {
            let root =
                json!({ "type": "object", "properties": { "a": schema }, "required": ["a"] });
            let error = fields(root.as_object().unwrap()).err().unwrap().to_string();
            assert!(error.starts_with("\"a\": a form cannot") && error.contains(named), "{error}");
        }
        assert!(fields(json!({ "type": "object", "oneOf": [] }).as_object().unwrap()).is_err());
    }
}
