//! Every message kind that a known release writes. Roo's old ones reach Zoo's store by import.

/// What a kind means for usage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Started,
    Finished,
    Condense,
    Truncation,
    SubtaskResult,
    /// Asks to use a tool, which its text names.
    Tool,
    Restore,
    /// Can come between a request's record and the model's answer.
    Waiting,
    Other,
}

#[rustfmt::skip]
pub(crate) fn say(name: &[u8]) -> Option<Kind> {
    Some(match name {
        b"api_req_started" => Kind::Started,
        b"api_req_finished" => Kind::Finished,
        b"condense_context" => Kind::Condense,
        b"sliding_window_truncation" => Kind::Truncation,
        b"subtask_result" => Kind::SubtaskResult,
        b"api_req_deleted" => Kind::Restore,

        b"api_req_rate_limit_wait" | b"api_req_retried" | b"api_req_retry_delayed"
        | b"checkpoint_saved" | b"condense_context_error" | b"mode_switch_compatibility_warning"
        | b"too_many_tools_warning" => Kind::Waiting,

        b"codebase_search_result" | b"command_output" | b"completion_result"
        | b"diff_error" | b"error" | b"image" | b"mcp_server_request_started"
        | b"mcp_server_response" | b"reasoning" | b"rooignore_error" | b"shell_integration_warning"
        | b"task" | b"text" | b"tool" | b"user_edit_todos" | b"user_feedback"
        | b"user_feedback_diff"
        // No longer written.
        | b"browser_action" | b"browser_action_result" | b"browser_session_status" | b"command"
        | b"inspect_site_result" | b"new_task" | b"new_task_started" => Kind::Other,

        _ => return None,
    })
}

#[rustfmt::skip]
pub(crate) fn ask(name: &[u8]) -> Option<Kind> {
    Some(match name {
        b"api_req_failed" | b"auto_approval_max_req_reached" => Kind::Waiting,
        b"tool" => Kind::Tool,

        b"command" | b"command_output" | b"completion_result" | b"followup"
        | b"mistake_limit_reached" | b"mode_switch" | b"resume_completed_task" | b"resume_task"
        | b"use_mcp_server"
        // No longer written.
        | b"browser_action_launch" | b"finishTask" | b"request_limit_reached" => Kind::Other,

        _ => return None,
    })
}
