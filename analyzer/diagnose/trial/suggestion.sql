-- name: plain_command
-- A capture may be a stranger's, so a command is shown only if a shell would see mere words in it.
SELECT max(command) AS command FROM recordings
GROUP BY 'all or no row'
HAVING min(command) = max(command) AND min(mode = 'launch') AND length(max(command)) <= 60
   AND max(command) NOT GLOB '*[^A-Za-z0-9 _./=,:+@%-]*';
