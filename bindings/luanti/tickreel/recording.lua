-- The recording: its clock, and the lines that go into it.

local import = ...
---@type Notices
local notices = import("notices")
---@type Settings
local settings = import("settings")

--- The engine's steps vary in length, so ticks come from its steady clock, and most are skipped. The desk measures
--- speed over at least half a second, so rounding to a tick of 10 ms changes a speed by at most 2%.
local TICK_RATE = 100

---@class Recording
---@field native Native
local recording = { TICK_RATE = TICK_RATE, is_open = false }

local start_microseconds, tick = 0, -1

function recording.begin()
	local native = recording.native
	native.open()
	local version = core.get_version()
	local header = '{"type":"header","tick_rate":' .. TICK_RATE .. ',"game":"luanti","map":?,"build":?}'
	native.send(header, { settings.world_name, version.project .. " " .. version.string })
	native.send('{"type":"empty"}', {})
	start_microseconds = core.get_us_time()
	recording.is_open = true
end

--- Moves the recording to the present, and gives that tick.
---@return integer
function recording.advance()
	local now = math.floor((core.get_us_time() - start_microseconds) * TICK_RATE / 1000000)
	if now > tick then
		recording.native.tick(now)
		tick = now
	end
	return tick
end

--- Sends a line for the present. Each `?` in it stands for the next of `texts`, or for null where that is false.
---@param json string
---@param texts (string|false)[]
function recording.send(json, texts)
	recording.advance()
	recording.native.send(json, texts)
end

--- A callback that records. If it fails, the demo notes a gap, so that it does not pass for complete.
---@param what string What is recorded, such as "chat".
---@param action function
---@return function
function recording.callback(what, action)
	return notices.guarded("recording " .. what, function(...)
		if recording.is_open then
			action(...)
		end
	end, recording.native.note_loss)
end

--- Seals the files. This alone waits for the disk, for up to 10 seconds.
function recording.close()
	recording.is_open = false
	recording.native.close()
end

return recording
