case $SOPHIE_REQUEST_ID in
failed.*) exit 3 ;;
*.nora.*) echo 'The team had 12 calls about refunds.' > "$SOPHIE_ARTIFACTS/post.md" ;;
esac
printf 'status: done\ncost_usd: 0.25\n\nThe team had 12 calls about refunds (notes.md:2).\n'
