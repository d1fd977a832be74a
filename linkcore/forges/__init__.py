"""Links to GitHub, GitLab and Gitea, cleared in bulk: by the clone, by git's list of refs, or by GraphQL."""
