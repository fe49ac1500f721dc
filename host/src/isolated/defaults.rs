//! Settings that stand for arguments which a call has left out.
//!
//! They are written into the call, so the dialog and the audit trail show what really runs, and a
//! tool that is saved here works in a browser with other settings.

use saw_core::wire::Call;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::relay::is_fixed;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Defaults {
    pub test_id_attribute: Option<String>,
    pub step_timeout: Option<u32>,
}

impl Defaults {
    /// A site's tool may mean anything by its arguments, so they are left alone.
    pub fn fill(&self, mut call: Call) -> Call {
        if *self != Self::default() && is_fixed(&call.tool) {
            let ours = call
                .arguments
                .iter_mut()
                .filter(|(key, _)| matches!(key.as_str(), "target" | "steps"));
            ours.for_each(|(_, value)| self.fill_value(value));
        }
        call
    }

    fn fill_value(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill_value(item)),
            Value::Object(members) => {
                members.values_mut().for_each(|member| self.fill_value(member));
                self.fill_object(members);
            }
            _ => {}
        }
    }

    fn fill_object(&self, members: &mut Map<String, Value>) {
        if let Some(name) = &self.test_id_attribute
            && members.contains_key("testid")
        {
            members.entry("attribute").or_insert(name.as_str().into());
        }
        let action = members.get("action").and_then(Value::as_str);
        if let Some(timeout) = self.step_timeout
            && matches!(action, Some("wait" | "assert"))
            && !members.contains_key("ms")
        {
            members.entry("timeout").or_insert(timeout.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_a_fixed_tool_leaves_out_is_filled() {
        let fill = |tool: &str, steps: &Value| {
            let defaults = Defaults { test_id_attribute: Some("qa".into()), step_timeout: Some(7) };
            let arguments = Map::from_iter([("steps".into(), steps.clone())]);
            let call = Call {
                client: "cli".into(),
                session: None,
                tool: tool.into(),
                arguments,
                patience: 1,
                folder: None,
            };
            defaults.fill(call).arguments["steps"].take()
        };
        let own =
            json!({"action": "wait", "target": {"testid": "a", "attribute": "id"}, "timeout": 1});
        let given = json!([{"action": "assert", "target": {"testid": "a"}}, own]);
        let filled =
            json!({"action": "assert", "target": {"testid": "a", "attribute": "qa"}, "timeout": 7});
        assert_eq!(fill("saw_suggest_and_register_tool", &given), json!([filled, own]));
        assert_eq!(fill("a_sites_tool", &given), given);
    }
}
