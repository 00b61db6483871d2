//! The stand-in's REST and GraphQL routes.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{ACCEPT, AUTHORIZATION, USER_AGENT};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::payloads;
use super::repository::{BOT, Comment, GUIDANCE, GUIDANCE_PATH, Place, Pull, Repository, STRANGER};
use crate::support::code::PATH;

pub(crate) const TOKEN: &str = "a-token-for-the-forge";

const REPO_PREFIX: &str = "/api/v3/repos/acme/widgets/";

/// A way in which one request goes wrong.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Outage {
    /// The request has no effect, and is answered with this status.
    Status(StatusCode),
    /// The request takes effect, but a proxy answers with 502.
    LostAnswer,
    /// A proxy answers with 200 and a page of HTML.
    Garbled,
}

pub(super) struct Api {
    pub(super) repository: Repository,
    /// The planned outages, each with the request that it spoils.
    pub(super) outages: Vec<(&'static str, Outage)>,
    pub(super) requests: Vec<String>,
    /// The requests that the real server would refuse, other than those that ask whether something exists.
    pub(super) complaints: Vec<String>,
}

/// The reason why a request gets no ordinary answer.
enum Refusal {
    NotFound,
    Invalid(&'static str),
}

type Answer = Result<Response, Refusal>;

fn require(condition: bool, complaint: &'static str) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(Refusal::Invalid(complaint)) }
}

fn ok(body: impl Into<Value>) -> Answer {
    Ok(Json(body.into()).into_response())
}

fn created(body: Value) -> Answer {
    Ok((StatusCode::CREATED, Json(body)).into_response())
}

fn error(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"message": message}))).into_response()
}

fn body_of(comment: &Value) -> Result<&str, Refusal> {
    comment["body"].as_str().filter(|body| !body.is_empty()).ok_or(Refusal::Invalid("the body is missing"))
}

fn query_value(head: &Parts, name: &str) -> Result<String, Refusal> {
    let mut pairs = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    let value = pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
    value.ok_or(Refusal::Invalid("a query parameter is missing"))
}

fn accepts(head: &Parts, media_type: &str) -> bool {
    head.headers.get(ACCEPT).is_some_and(|accept| accept == media_type)
}

impl Api {
    pub(super) fn new(host: String) -> Self {
        Self { repository: Repository::new(host), outages: Vec::new(), requests: Vec::new(), complaints: Vec::new() }
    }

    pub(super) fn answer(&mut self, head: &Parts, body: &[u8]) -> Response {
        let path = head.uri.path().trim_start_matches(REPO_PREFIX);
        let request = format!("{} {path}", head.method);
        self.requests.push(request.clone());

        let outage = self.outages.iter().position(|(spoiled, _)| *spoiled == request);
        let outage = outage.map(|index| self.outages.remove(index).1);
        match outage {
            Some(Outage::Status(status)) => return error(status, "this is a planned outage"),
            Some(Outage::Garbled) => return "<html>".into_response(),
            Some(Outage::LostAnswer) | None => {}
        }
        match self.route(head, path, &serde_json::from_slice(body).unwrap_or_default()) {
            Ok(_) if outage.is_some() => StatusCode::BAD_GATEWAY.into_response(),
            Ok(response) => response,
            Err(Refusal::NotFound) => error(StatusCode::NOT_FOUND, "Not Found"),
            Err(Refusal::Invalid(complaint)) => {
                self.complaints.push(format!("{request}: {complaint}"));
                error(StatusCode::UNPROCESSABLE_ENTITY, complaint)
            }
        }
    }

    fn route(&mut self, head: &Parts, path: &str, body: &Value) -> Answer {
        let bearer = format!("Bearer {TOKEN}");
        require(head.headers.get(AUTHORIZATION).is_some_and(|value| *value == bearer), "the token is wrong")?;
        require(head.headers.contains_key(USER_AGENT), "a User-Agent is needed")?;
        let segments = Vec::from_iter(path.split('/'));
        match (head.method.as_str(), segments.as_slice()) {
            ("GET", segments) => self.get(head, segments),
            ("POST", ["", "api", "graphql"]) => self.review_threads(body),
            ("POST", ["issues", number, "comments"]) => self.add_comment(number, body, None),
            ("PATCH", ["issues", "comments", id]) => self.edit_comment(id, body),
            ("POST", ["pulls", number, "reviews"]) => self.add_review(number, body),
            ("POST", ["pulls", number, "comments", id, "replies"]) => {
                let place = self.comment(id)?.1.place_of_reply();
                require(place.is_some(), "only a thread's first comment takes replies")?;
                self.add_comment(number, body, place)
            }
            _ => Err(Refusal::Invalid("there is no such route")),
        }
    }

    fn get(&self, head: &Parts, segments: &[&str]) -> Answer {
        let repository = &self.repository;
        match segments {
            ["", "api", "v3", "user"] => ok(payloads::user(BOT)),
            ["pulls", number] if accepts(head, "application/vnd.github.diff") => {
                Ok(repository.diff(self.pull(number)?).into_response())
            }
            ["pulls", number] => ok(payloads::pull(repository, self.pull(number)?)),
            ["pulls", number, "commits"] => {
                ok(Value::from_iter(self.pull(number)?.commits.iter().map(payloads::commit)))
            }
            ["pulls", number, "comments"] => self.list_comments(number, |comment| comment.place.is_some()),
            ["issues", number, "comments"] => self.list_comments(number, |comment| comment.place.is_none()),
            ["pulls", number, "reviews"] => {
                let pull = self.pull(number)?;
                ok(Value::from_iter(pull.reviews.iter().map(|body| payloads::review(pull, body))))
            }
            ["pulls", "comments", id, "reactions"] => {
                ok(Value::from_iter(self.comment(id)?.1.reactions.iter().map(payloads::reaction)))
            }
            ["pulls"] => {
                let open = repository.pulls.iter().filter(|pull| pull.is_open);
                ok(Value::from_iter(open.map(|pull| payloads::pull(repository, pull))))
            }
            // This stand-in serves no git, so a review or an answer has only the changed files.
            ["compare", _] => Err(Refusal::NotFound),
            ["branches", _] => ok(json!({"commit": payloads::commit(&repository.base)})),
            ["commits"] => ok([payloads::commit(&repository.base)]),
            ["commits", sha, "status"] => ok(payloads::combined_status(sha)),
            ["commits", sha, "check-runs"] => ok(payloads::check_runs(sha)),
            ["contents", path @ ..] => self.contents(head, &path.join("/")),
            ["collaborators", login, "permission"] => {
                let permission = if *login == STRANGER { "read" } else { "write" };
                ok(json!({"permission": permission, "role_name": permission, "user": payloads::user(login)}))
            }
            _ => Err(Refusal::Invalid("there is no such route")),
        }
    }

    fn pull(&self, number: &str) -> Result<&Pull, Refusal> {
        self.repository.pulls.iter().find(|pull| pull.number.to_string() == number).ok_or(Refusal::NotFound)
    }

    fn comment(&self, id: &str) -> Result<(&Pull, &Comment), Refusal> {
        let pulls = self.repository.pulls.iter();
        let mut comments = pulls.flat_map(|pull| pull.comments.iter().map(move |comment| (pull, comment)));
        comments.find(|(_, comment)| comment.id.to_string() == id).ok_or(Refusal::NotFound)
    }

    fn contents(&self, head: &Parts, path: &str) -> Answer {
        let commit = self.repository.commit(&query_value(head, "ref")?);
        let commit = commit.ok_or(Refusal::Invalid("there is no such commit"))?;
        let content = match path {
            "" => return ok([GUIDANCE_PATH, PATH].map(payloads::folder_entry)),
            GUIDANCE_PATH => GUIDANCE,
            PATH => &commit.content,
            _ => return Err(Refusal::NotFound),
        };
        require(accepts(head, "application/vnd.github.raw+json"), "a file is served only raw")?;
        Ok(content.to_owned().into_response())
    }

    fn list_comments(&self, number: &str, is_listed: fn(&&Comment) -> bool) -> Answer {
        let pull = self.pull(number)?;
        let comments = pull.comments.iter().filter(is_listed);
        ok(Value::from_iter(comments.map(|comment| payloads::comment(&self.repository, pull, comment))))
    }

    fn review_threads(&self, request: &Value) -> Answer {
        require(request["query"].as_str().is_some_and(|query| query.starts_with("query")), "this is not a query")?;
        let pull = self.pull(&request["variables"]["number"].to_string())?;
        ok(payloads::review_threads(&self.repository, pull))
    }

    fn add_comment(&mut self, number: &str, request: &Value, place: Option<Place>) -> Answer {
        let comment = self.repository.add_comment(self.pull(number)?.number, BOT, body_of(request)?, place);
        created(payloads::comment(&self.repository, self.pull(number)?, &comment))
    }

    fn edit_comment(&mut self, id: &str, request: &Value) -> Answer {
        let comment = self.repository.comment_mut(self.comment(id)?.1.id).ok_or(Refusal::NotFound)?;
        require(comment.author == BOT, "the comment is someone else's")?;
        comment.body = body_of(request)?.to_owned();
        let (pull, comment) = self.comment(id)?;
        ok(payloads::comment(&self.repository, pull, comment))
    }

    fn add_review(&mut self, number: &str, review: &Value) -> Answer {
        let pull = self.pull(number)?;
        require(review["event"] == "COMMENT", "the review has a verdict")?;
        require(review["commit_id"] == pull.head().sha, "the review is not of the head")?;
        let mut comments = Vec::new();
        for comment in review["comments"].as_array().into_iter().flatten() {
            require(comment["path"] == PATH, "the file is not in the diff")?;
            require(comment["side"] == "RIGHT", "the comment is not on the new side")?;
            let place = comment["line"].as_u64().and_then(|line| self.repository.place(pull, line as u32));
            require(place.is_some(), "the line is not in the diff")?;
            comments.push((body_of(comment)?, place));
        }

        let heading = body_of(review)?;
        let answer = payloads::review(pull, heading);
        let number = pull.number;
        self.repository.pull_mut(number).reviews.push(heading.to_owned());
        for (body, place) in comments {
            self.repository.add_comment(number, BOT, body, place);
        }
        ok(answer)
    }
}
