-- Passes the host's answers and its log on, to the server's log and to staff.

local import = ...
---@type Cases
local cases = import("cases")
---@type Notices
local notices = import("notices")
---@type Recording
local recording = import("recording")

---@class Answers
local answers = {}

--- What a clip is, such as "the case ban-1 (ban of Ada)".
---@param answer table
---@return string
local function title(answer)
	if not answer.hold then
		return ('the clip "%s"'):format(answer.label)
	end
	local about = answer.subject and (" (%s of %s)"):format(answer.kind, answer.subject) or ""
	return "the case " .. answer.hold .. about
end

--- Errors, warnings and trouble are in the host's log too, which sums up repeats, so they are not handled here.
---@type table<string, fun(answer: table, line: string)>
local HANDLERS = {
	reply = function(answer)
		for line in (answer.text or ""):gmatch("[^\n]+") do
			notices.tell(answer.request, line)
		end
	end,
	evidence = function(answer, line)
		local place = answer.evidence_file and " in " .. answer.evidence_file or ""
		local shortfall = answer.shortfall and "; " .. answer.shortfall or ""
		-- The object is copied from the line, since Lua would round its large numbers.
		notices.log("action", ("evidence for %s: %s"):format(title(answer), line:match('"evidence":({.*})}$') or line))
		notices.tell_staff(
			("evidence for %s is saved%s%s"):format(title(answer), place, shortfall),
			answer.hold and cases.take_moderator(answer.hold)
		)
	end,
	clip_failed = function(answer)
		local text = ("%s has NO evidence: %s"):format(title(answer), answer.message)
		notices.log("error", text)
		notices.tell_staff(text, answer.hold and cases.take_moderator(answer.hold))
	end,
	held = function(answer)
		notices.tell_staff(('"%s" holds %d demo(s)'):format(answer.hold, #answer.demos))
	end,
	released = function(answer)
		notices.tell_staff(('"%s" is released'):format(answer.hold))
	end,
	resumed = function()
		notices.tell_staff("matches are being written again")
	end,
}

--- Call this on each step, and after closing.
function answers.pass_on()
	for line in recording.native.next_answer do
		local answer = core.parse_json(line)
		local handler = answer and HANDLERS[answer.type]
		if handler then
			handler(answer, line)
		end
	end
	for _, line in ipairs(recording.native.take_log()) do
		notices.log(line.is_warning and "warning" or "action", line.text)
		if line.is_warning then
			notices.tell_staff(line.text)
		end
	end
end

return answers
