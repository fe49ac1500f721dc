//! Which names, of arguments, fields and URL parameters, announce a credential.

const WORDS: &[&str] = &[
    "apikey",
    "auth",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "csrf",
    "cvc",
    "cvv",
    "jwt",
    "otp",
    "pass",
    "passcode",
    "passphrase",
    "passwd",
    "pin",
    "pw",
    "pwd",
    "secret",
    "sessionid",
    "ssn",
    "totp",
];

const PAIRS: &[(&str, &str)] = &[
    ("access", "key"),
    ("api", "key"),
    ("card", "number"),
    ("cc", "number"),
    ("private", "key"),
    ("security", "code"),
    ("session", "id"),
    ("time", "code"),
    ("verification", "code"),
];

/// A token after one of these words is a place in a list, which the agent needs.
const PAGING: &[&str] = &["continuation", "cursor", "next", "page", "sync"];

/// Splits `newPassword2`, `X-API-Key` and `api_key` into lower-case words.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower = false;
    for c in name.chars() {
        if !c.is_alphabetic() || (after_lower && c.is_uppercase()) {
            words.push(String::new());
        }
        if let (true, Some(word)) = (c.is_alphabetic(), words.last_mut()) {
            word.extend(c.to_lowercase());
        }
        after_lower = c.is_lowercase();
    }
    words.retain(|word| !word.is_empty());
    words
}

pub fn is_credential_name(name: &str) -> bool {
    let words = words(name);
    words.iter().enumerate().any(|(i, word)| {
        let before = i.checked_sub(1).map_or("", |i| words[i].as_str());
        word.contains("password")
            || WORDS.contains(&word.as_str())
            || PAIRS.contains(&(before, word.as_str()))
            || (word.ends_with("token") && !PAGING.contains(&before))
    })
}

pub fn speaks_of_signing_in(text: &str) -> bool {
    let words = words(text);
    ["login", "signin"].into_iter().any(|it| {
        words.iter().any(|word| word.ends_with(it))
            || words.windows(2).any(|pair| pair.concat() == it)
    })
}

/// Under these names a number is a count of tests or of a model's tokens.
pub fn may_be_a_count(name: &str) -> bool {
    words(name).iter().any(|word| word == "pass" || word.ends_with("token"))
}
