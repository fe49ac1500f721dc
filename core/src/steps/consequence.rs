//! Which steps ask the user every time. It is a heuristic: a script can do anything on any click.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Intent;

/// What a page says of the element that a step is about to act on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub is_credential: bool,
    /// Whether the step would submit a form that is not GET.
    pub posts: bool,
    /// The role and name of each control that the step would set off.
    pub controls: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Consequence {
    Credential,
    Submit,
    Name,
    Dialog,
}

impl fmt::Display for Consequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Credential => "enters a credential",
            Self::Submit => "sends a form",
            Self::Name => "may send, pay, delete or authorise",
            Self::Dialog => "agrees to what the page asks",
        })
    }
}

/// English, then German, French, Spanish, Portuguese, Italian and Russian.
const VERBS: &str = "allow approve authorise authorize buy checkout confirm deactivate delete \
    deploy destroy discard donate erase grant merge pay post publish purchase purge remove resend \
    revoke send submit subscribe terminate transfer trash unsubscribe wipe withdraw \
    absenden bestätigen bestellen bezahlen entfernen kaufen löschen senden überweisen \
    acheter autoriser confirmer envoyer payer publier supprimer \
    autorizar borrar comprar confirmar eliminar enviar pagar publicar apagar excluir \
    acquista autorizza conferma elimina invia paga купить оплатить отправить удалить";

const PHRASES: &str = "book now,cancel account,cancel order,cancel subscription,check out,\
    close account,complete order,complete payment,make payment,order now,place bid,place order";

/// Chinese, Japanese and Korean, where no space marks a word.
const SIGNS: &str =
    "删除 刪除 支付 付款 发送 發送 购买 提交 授权 削除 送信 購入 支払 삭제 결제 전송 구매";

/// A longer name is a sentence, where only the first word says what a click does.
const LONGEST_LABEL: usize = 8;

fn sounds_consequential(role: &str, name: &str) -> bool {
    // These choose or show something. They do not carry it out.
    if matches!(role, "tab" | "radio" | "checkbox" | "textbox" | "searchbox" | "combobox") {
        return false;
    }
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphabetic());
    let words: Vec<_> = words.filter(|w| !matches!(*w, "" | "a" | "my" | "the" | "your")).collect();
    // A link's name is often a title, as in "How to pay less".
    let is_label = words.len() <= if role == "link" { 2 } else { LONGEST_LABEL };
    words.iter().enumerate().take(if is_label { words.len() } else { 1 }).any(|(at, word)| {
        let pair = words.get(at + 1).map(|next| (*word, *next));
        VERBS.split(' ').any(|verb| verb == *word)
            || PHRASES.split(',').any(|phrase| phrase.split_once(' ') == pair)
            || SIGNS.split(' ').any(|sign| word.contains(sign))
    })
}

impl Facts {
    pub fn consequence(&self, intent: Intent) -> Option<Consequence> {
        if self.is_credential && intent.types() {
            Some(Consequence::Credential)
        } else if self.posts {
            Some(Consequence::Submit)
        } else {
            let named = self.controls.iter().any(|(role, name)| sounds_consequential(role, name));
            named.then_some(Consequence::Name)
        }
    }
}
