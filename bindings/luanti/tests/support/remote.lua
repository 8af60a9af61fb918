-- A mod for tests: runs the Lua that a test puts into the world's folder, and logs the result as JSON.

local path = core.get_worldpath() .. "/run.lua"

core.register_globalstep(function()
	local chunk = loadfile(path)
	if chunk then
		os.remove(path)
		local number, result = chunk()
		core.log("action", ("result %d: %s"):format(number, core.write_json(result)))
	end
end)
