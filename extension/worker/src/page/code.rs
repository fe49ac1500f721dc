//! Runs an agent's code in the page's own world, through the first back end that is to be had.

mod loops;
mod reach;

use reach::Reach;
use saw_chrome as chrome;
use saw_core::{
    FailureKind, Millis, Result,
    code::{self, Form, SyntaxError, path::Path},
    wire::{
        inspect::PATH_ERROR,
        page::{Fault, ToPage},
    },
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{
    Page,
    debugger::Debugger,
    inject::{self, Injected, World},
};

/// Where a document keeps Chrome's id of it, for code to check.
const MARK: &str = "document[Symbol.for('saw.document')]";
/// How long code may take, waiting included.
const RUN_TIME: Millis = 120_000;

pub enum Backend {
    /// Ignores the CSP, needs no set-up, and can end a loop.
    Debugger(Debugger),
    /// Ignores the CSP, but the user has to switch on "Allow User Scripts".
    UserScripts,
    /// The page's own `eval`, where its CSP allows that.
    Eval,
}

impl Backend {
    /// What a result says about it.
    pub fn note(&self) -> Option<&'static str> {
        match self {
            Self::Debugger(_) => None,
            Self::UserScripts => Some("Ran as a user script, without the debugger."),
            Self::Eval => Some("Ran through the page's eval, without the debugger."),
        }
    }
}

/// What a function gave, or why it did not compile.
type Evaluated = Result<Value, SyntaxError>;

impl Page {
    pub async fn backend(&self) -> Backend {
        match self.debugger().await {
            Ok(debugger) => Backend::Debugger(debugger),
            // The API's methods throw or are missing while the switch is off.
            Err(_) if chrome::run("userScripts.getScripts", [(); 0]).await.is_ok() => {
                Backend::UserScripts
            }
            Err(_) => Backend::Eval,
        }
    }

    /// Runs `code` with `args`, and gives its result as bounded text.
    pub async fn run_code(
        &self,
        backend: &Backend,
        code: &str,
        args: &Map<String, Value>,
    ) -> Result<String> {
        let args = serde_json::to_string(args).expect("JSON has only string keys");
        self.run_with_paths(backend, code, code::uses_paths(code).then_some(code), &args).await
    }

    /// Calls the function at `path`, bound to its owner, with `values` as its arguments. It runs as
    /// code does: guarded, bounded, and ended if it loops. Fails with `NotFound`, the part that
    /// broke and the nearest candidates where the path leads to no function.
    pub async fn call_path(
        &self,
        backend: &Backend,
        path: &str,
        values: &[Value],
    ) -> Result<String> {
        let mut owner = Path::parse(path)?;
        let path = owner.to_string();
        owner.steps.pop();
        let args =
            json!({ "path": path, "owner": owner.to_string(), "values": values }).to_string();
        let result = self.run_with_paths(backend, code::PATH_CALLER, Some(&path), &args).await;
        result.map_err(|failure| {
            let text = failure.page_text.as_deref();
            match text.and_then(|text| text.strip_prefix(PATH_ERROR)?.strip_prefix(": ")) {
                Some(part) => Fault::NoSuchPath(part.into()).into(),
                None => failure,
            }
        })
    }

    async fn run_with_paths(
        &self,
        backend: &Backend,
        code: &str,
        paths: Option<&str>,
        args: &str,
    ) -> Result<String> {
        let reach = match (backend, paths) {
            (Backend::Debugger(debugger), Some(paths))
                if !paths.is_ascii() || code::path::needs_closures(paths) =>
            {
                Some(self.reach(debugger, paths).await?)
            }
            _ => None,
        };
        let wrap = |form: Form| form.runner(code, paths, &self.call().id);
        inject::read_answer(&self.in_some_form(backend, code, args, reach.as_ref(), wrap).await?)
    }

    /// Fails as [`Self::run_code`] would on a syntax error, and does not call the code.
    pub async fn check_code(&self, backend: &Backend, code: &str) -> Result<()> {
        self.in_some_form(backend, code, "", None, |form| form.checker(code)).await.map(drop)
    }

    /// Asks the page module, giving it what only the debugger can see: as much as `path` needs, or
    /// with none, enough for a survey.
    pub async fn ask_page_with_debugger<T: DeserializeOwned>(
        &self,
        debugger: Debugger,
        request: impl Future<Output = Result<ToPage>>,
        path: Option<&str>,
    ) -> Result<T> {
        let (reach, request) =
            futures::try_join!(self.reach(&debugger, path.unwrap_or_default()), request)?;
        let request = serde_json::to_string(&request).expect("requests have only string keys");
        let backend = Backend::Debugger(debugger);
        let answer = self.evaluate(&backend, code::ASKER, &request, Some(&reach));
        inject::read_answer(
            &self.bounded(super::PROMPT, answer).await?.map_err(|_| inject::unreadable())?,
        )
    }

    /// Only a compiler can tell an expression from a body, and what fails to compile has not run.
    async fn in_some_form(
        &self,
        backend: &Backend,
        code: &str,
        input: &str,
        reach: Option<&Reach>,
        wrap: impl Fn(Form) -> String,
    ) -> Result<Value> {
        let mut errors = Vec::new();
        for form in Form::candidates(code) {
            match self.bounded(RUN_TIME, self.evaluate(backend, &wrap(*form), input, reach)).await?
            {
                Ok(value) => return Ok(value),
                Err(error) => errors.push(error),
            }
        }
        Err(SyntaxError::explain(errors, code))
    }

    /// Calls the function `source` with `input`. It returns false while the page module is missing.
    async fn evaluate(
        &self,
        backend: &Backend,
        source: &str,
        input: &str,
        reach: Option<&Reach>,
    ) -> Result<Evaluated> {
        let call = || format!("({source})({})", Value::from(input));
        inject::with_module(&self.document, World::Main, async || {
            let evaluated = match backend {
                Backend::Debugger(debugger) => {
                    self.by_debugger(debugger, source, input, reach).await?
                }
                Backend::UserScripts => self.by_user_script(call()).await?,
                Backend::Eval => self.by_eval(call()).await?,
            };
            Ok(Some(evaluated).filter(|evaluated| !matches!(evaluated, Ok(Value::Bool(false)))))
        })
        .await
    }

    async fn by_debugger(
        &self,
        debugger: &Debugger,
        source: &str,
        input: &str,
        reach: Option<&Reach>,
    ) -> Result<Evaluated> {
        self.root(debugger).await?;
        let reach = match reach {
            Some(reach) => reach.hand_over().await,
            None => "undefined".into(),
        };
        // Only `Runtime.evaluate` has a timeout, and it addresses the tab, so the expression itself
        // checks where it is. A page cannot replace `location`.
        let [origin, id, input] =
            [self.document.origin.as_str(), &self.document.id, input].map(Value::from);
        let expression = format!(
            "location.origin === {origin} && {MARK} === {id} ? ({source})({input}, {reach}) : null"
        );
        match loops::evaluate(
            debugger.clone(),
            self.document.tab,
            expression,
            code::may_loop_late(source),
        )
        .await?
        {
            Ok(answer) if answer["result"]["subtype"] == "null" => {
                debugger.set_root(None);
                self.document.confirm().await.and(Err(inject::unreadable()))
            }
            Ok(mut answer) => Ok(match answer.get("exceptionDetails") {
                None => Ok(answer["result"]["value"].take()),
                Some(thrown)
                    if thrown["exception"]["className"] == "SyntaxError"
                        && thrown.get("stackTrace").is_none() =>
                {
                    let number = |name: &str| thrown[name].as_u64().map(|n| n as usize);
                    Err(SyntaxError {
                        message: thrown["exception"]["description"]
                            .as_str()
                            .unwrap_or_default()
                            .into(),
                        place: number("lineNumber").zip(number("columnNumber")),
                    })
                }
                Some(_) => return Err(inject::unreadable()),
            }),
            Err(error) => {
                debugger.set_root(None);
                Err(inject::explain(&self.document, error).await)
            }
        }
    }

    /// Marks this document, and gives the debugger's handle on it, which works in no other.
    async fn root(&self, debugger: &Debugger) -> Result<String> {
        if let Some(handle) = debugger.root(&self.document.id) {
            return Ok(handle);
        }
        let [origin, id] = [self.document.origin.as_str(), &self.document.id].map(Value::from);
        let expression = format!("location.origin === {origin} && ({MARK} = {id}, document)");
        let params = json!({ "expression": expression });
        let answer = debugger.send::<Value>("Runtime.evaluate", params).await;
        self.document.confirm().await?;
        let answer = answer.map_err(crate::browser::failure)?;
        let handle = answer["result"]["objectId"].as_str().ok_or_else(|| {
            FailureKind::Network.because("The tab shows Chrome's error page.", "Navigate again.")
        })?;
        debugger.set_root(Some((self.document.id.clone(), handle.into())));
        Ok(handle.into())
    }

    async fn by_user_script(&self, script: String) -> Result<Evaluated> {
        let mut injection = inject::injection(&self.document, World::Main);
        injection["js"] = json!([{ "code": script }]);
        match chrome::call::<Vec<Injected<Value>>>("userScripts.execute", [injection])
            .await
            .map(|mut all| all.pop())
        {
            Ok(Some(Injected { result: Some(value), .. })) => Ok(Ok(value)),
            // The wrapper catches whatever is thrown at run time, so no result means no run.
            Ok(other) => {
                self.document.confirm().await?;
                let message = other.and_then(|injected| injected.error);
                Ok(Err(SyntaxError {
                    message: message.unwrap_or("SyntaxError".into()),
                    place: None,
                }))
            }
            Err(error) => Err(inject::explain(&self.document, error).await),
        }
    }

    async fn by_eval(&self, script: String) -> Result<Evaluated> {
        let value: Value =
            inject::call(&self.document, World::Main, "evaluate", Some(&script)).await?;
        match (value["name"].as_str(), value["message"].as_str()) {
            (None, _) => Ok(Ok(value)),
            (Some("SyntaxError"), Some(message)) => {
                Ok(Err(SyntaxError { message: format!("SyntaxError: {message}"), place: None }))
            }
            _ => Err(FailureKind::Unavailable.because(
                "Code cannot run here: the debugger is not available, and the page forbids eval.",
                "Ask the user to switch on \"Allow User Scripts\" in SAW Bridge's details at chrome://extensions.",
            )),
        }
    }
}
