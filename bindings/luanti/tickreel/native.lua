-- The C library, through LuaJIT's FFI.
--
-- Other mods can get hold of the functions that this file returns. So those check the type of all that they pass to C,
-- and give back only strings, numbers and booleans. The file uses no global and no method of a string: see init.lua.

local insecure, folder, config_file, default_dir = ...
local error, pcall, rawget, type = insecure.error, insecure.pcall, insecure.rawget, insecure.type
local gethook, sethook = insecure.debug.gethook, insecure.debug.sethook
local byte, gsub, sub = insecure.string.byte, insecure.string.gsub, insecure.string.sub

if not insecure.jit then
	error("this server was built without LuaJIT, which the mod needs", 0)
end
local has_ffi, ffi = pcall(insecure.require, "ffi")
if not has_ffi then
	error("this server's LuaJIT was built without the FFI, which the mod needs", 0)
end

-- From tickreel.h.
local OK, LOG_WARNING, ENCODING_POSITIONS, HAS_EVERYTHING = 0, 2, 4, 15
ffi.cdef([[
typedef struct TickreelHost TickreelHost;
typedef struct TickreelPosition {
	const char *id, *team, *kind;
	double x, y, z, yaw, pitch, health;
	uint32_t has;
} TickreelPosition;
typedef void (*TickreelLogCallback)(void *user, int32_t level, const char *line);
const char *tickreel_version(void);
const char *tickreel_last_error(void);
int32_t tickreel_host_open(const char *config_file, const char *const *defaults, size_t count, TickreelHost **host);
int32_t tickreel_host_send(TickreelHost *host, const char *json, const char *const *texts, size_t count);
int32_t tickreel_host_poll(TickreelHost *host, const char **answer);
int32_t tickreel_host_close(TickreelHost *host);
void tickreel_host_free(TickreelHost *host);
int32_t tickreel_host_channel(TickreelHost *host, const char *name, uint32_t encoding, const char *audience,
	const char *schema, uint32_t *channel);
int32_t tickreel_host_tick(TickreelHost *host, uint64_t tick);
int32_t tickreel_host_positions(TickreelHost *host, uint32_t channel, const TickreelPosition *positions, size_t count);
int32_t tickreel_poll_log(TickreelLogCallback callback, void *user);

void *__stdcall tickreel_pin_on_windows(const char *path) asm("LoadLibraryA");
]])

local LIBRARY_NAMES = { Windows = "tickreel_c.dll", OSX = "libtickreel_c.dylib" }
--- More than any line of the mod has.
local TEXTS_MAX = 8
--- As many as a record of positions can hold.
local POSITIONS_MAX = 16384

--- Whether this is a 64-bit ELF file that lacks its end. Loading one kills the process with SIGBUS.
---@param file file*
---@return boolean
local function is_cut_short(file)
	local head = file:read(64) or ""
	if #head < 64 or sub(head, 1, 6) ~= "\127ELF\2\1" then
		return false
	end
	-- The linker puts the table of sections last. Its offset is at byte 40, and each entry has 64 bytes.
	local table_offset = 0
	for index = 48, 41, -1 do
		table_offset = table_offset * 256 + byte(head, index)
	end
	return file:seek("end") < table_offset + 64 * (byte(head, 61) + 256 * byte(head, 62))
end

---@return any
local function load_library()
	local path = folder .. (LIBRARY_NAMES[ffi.os] or "libtickreel_c.so")
	local file, cause = insecure.io.open(path, "rb")
	if not file then
		error("the library cannot be opened; copy it from a release into the mod's folder: " .. cause, 0)
	end
	local is_cut = is_cut_short(file)
	file:close()
	if is_cut then
		error("the library " .. path .. " is cut short; copy it again", 0)
	end
	local is_loaded, library = pcall(function()
		local candidate = ffi.load(path)
		return candidate.tickreel_host_open and candidate
	end)
	if not is_loaded then
		error(path .. " is not tickreel's library for " .. ffi.os .. " on " .. ffi.arch .. ": " .. library, 0)
	end
	-- LuaJIT unloads a library when the server stops, which would crash any thread that a hung disk still holds.
	-- On Linux the library keeps itself mapped.
	if ffi.os == "Windows" then
		ffi.C.tickreel_pin_on_windows(path)
	end
	return library
end

---@param value any
---@param wanted type
---@return any
local function checked(value, wanted)
	if type(value) ~= wanted then
		error("expected a " .. wanted .. ", and got a " .. type(value), 2)
	end
	return value
end

local library = load_library()

---@param status integer
local function succeed(status)
	if status < 0 then
		error(ffi.string(library.tickreel_last_error()), 0)
	end
end

---@return any
local function open_host()
	if config_file ~= nil then
		-- The library would carry on without the file, and so without the operator's key, folder and budget.
		local file, cause = insecure.io.open(checked(config_file, "string"), "rb")
		if not file then
			error("the file that secure.tickreel_config names cannot be opened: " .. cause, 0)
		end
		insecure.io.close(file)
	end
	local dir_setting = "dir=" .. checked(default_dir, "string")
	local defaults, opened = ffi.new("const char *[1]"), ffi.new("TickreelHost *[1]")
	defaults[0] = dir_setting
	succeed(library.tickreel_host_open(config_file, defaults, 1, opened))
	-- Freeing seals the files even if the shutdown callback never runs, as when another mod's fails first.
	return ffi.gc(opened[0], library.tickreel_host_free)
end

--- The library refuses each call until `native.open` has set this.
local host
local text_pointers = ffi.new("const char *[?]", TEXTS_MAX)
local position_buffer = ffi.new("TickreelPosition[?]", POSITIONS_MAX)
local answer, channel = ffi.new("const char *[1]"), ffi.new("uint32_t[1]")
--- Keeps the strings behind `text_pointers` from the garbage collector.
local kept_texts = {}

---@type {is_warning: boolean, text: string}[]
local log_lines = {}
local log_callback = ffi.cast("TickreelLogCallback", function(_, level, line)
	log_lines[#log_lines + 1] = { is_warning = level >= LOG_WARNING, text = ffi.string(line) }
end)

--- Each function raises an error if the library refuses the call.
---@class Native
local native = {}

--- Opens the host, with the config file and the folder that were given while the mod loaded.
function native.open()
	host = host or open_host()
end

---@return string
function native.version()
	return ffi.string(library.tickreel_version())
end

--- Sends a line of JSON, in which each `?` stands for the next of `texts`, or for null where that is false.
---@param json string
---@param texts (string|false)[]
function native.send(json, texts)
	local count = #checked(texts, "table")
	if count > TEXTS_MAX then
		error("a line has too many texts")
	end
	for index = 1, count do
		local text = rawget(texts, index)
		-- C would take a NUL for the text's end, and lose the rest.
		kept_texts[index] = text and (gsub(checked(text, "string"), "%z", "\239\191\189")) or nil
		text_pointers[index - 1] = kept_texts[index]
	end
	succeed(library.tickreel_host_send(host, checked(json, "string"), text_pointers, count))
end

---@param tick integer
function native.tick(tick)
	succeed(library.tickreel_host_tick(host, checked(tick, "number")))
end

---@param name string
---@param audience string?
---@return integer
function native.positions_channel(name, audience)
	audience = audience ~= nil and checked(audience, "string") or nil
	succeed(library.tickreel_host_channel(host, checked(name, "string"), ENCODING_POSITIONS, audience, nil, channel))
	return channel[0]
end

---@alias Position {id: string, x: number, y: number, z: number, yaw: number, pitch: number, health: number}

---@param channel_id integer
---@param positions Position[]
function native.positions(channel_id, positions)
	local count = #checked(positions, "table")
	count = count < POSITIONS_MAX and count or POSITIONS_MAX
	for index = 1, count do
		local from, to = checked(rawget(positions, index), "table"), position_buffer[index - 1]
		to.id = checked(rawget(from, "id"), "string")
		to.x = checked(rawget(from, "x"), "number")
		to.y = checked(rawget(from, "y"), "number")
		to.z = checked(rawget(from, "z"), "number")
		to.yaw = checked(rawget(from, "yaw"), "number")
		to.pitch = checked(rawget(from, "pitch"), "number")
		to.health = checked(rawget(from, "health"), "number")
		to.has = HAS_EVERYTHING
	end
	succeed(library.tickreel_host_positions(host, checked(channel_id, "number"), position_buffer, count))
end

--- Makes the demo note a gap on the current tick.
function native.note_loss()
	library.tickreel_host_send(host, '{"type":"gap"}', nil, 0)
end

--- The host's next answer, as JSON.
---@return string?
function native.next_answer()
	local status = library.tickreel_host_poll(host, answer)
	succeed(status)
	return status == OK and ffi.string(answer[0]) or nil
end

---@return {is_warning: boolean, text: string}[]
function native.take_log()
	succeed(library.tickreel_poll_log(log_callback, nil))
	local lines = log_lines
	log_lines = {}
	return lines
end
-- LuaJIT aborts if compiled code calls a C function that calls back.
insecure.jit.off(native.take_log)

function native.close()
	succeed(library.tickreel_host_close(host))
end

--- `action`, with any debug hook off while it runs. A hook could take the FFI's functions as they are called.
---@param action function
---@return function
local function without_hooks(action)
	return function(first, second)
		local hook, mask, count = gethook()
		local has_hook = type(hook) == "function"
		if has_hook then
			sethook()
		end
		local is_done, result = pcall(action, first, second)
		if has_hook then
			sethook(hook, mask, count)
		end
		if not is_done then
			error(result, 0)
		end
		return result
	end
end

local shielded = {}
for name, action in insecure.pairs(native) do
	shielded[name] = without_hooks(action)
end
return shielded
