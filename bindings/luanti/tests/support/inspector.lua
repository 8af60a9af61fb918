-- A trusted mod for tests, which knows what collector.lua must not have got.

local hook = debug.gethook()
debug.sethook()
local insecure = core.request_insecure_environment()
local ffi = insecure.require("ffi")
local forbidden = {
	[insecure] = "the insecure environment",
	[insecure.require] = "require",
	[insecure.loadfile] = "loadfile",
	[ffi] = "the FFI",
}
for name, value in insecure.pairs(ffi) do
	forbidden[value] = "ffi." .. name
end
debug.sethook(hook, "c")

rawset(_G, "inspect_collected", function()
	local has_hook = debug.gethook() == hook
	debug.sethook()
	local count, leaks = 0, ""
	for value in insecure.pairs(insecure.rawget(_G, "collected")) do
		count = count + 1
		local leak = insecure.type(value) == "cdata" and "C data" or forbidden[value]
		leaks = leak and leaks .. leak .. "; " or leaks
	end
	return { count = count, leaks = leaks, hasHook = has_hook }
end)
